#include "storage/collection.h"

#include "index/schemes/planner.h"
#include "storage/ranges.h"
#include "storage/upkeep/flush.h"
#include "storage/upkeep/repartition.h"
#include "storage/upkeep/replan.h"
#include "storage/write/write_queue.h"

namespace nearjoin::storage {
namespace {

// A bulk load often comes in requests of some hundreds of rows, so those heat only a little.
index::CachePolicy cache_policy_for_write(std::size_t rows) {
  constexpr std::size_t kFewRows = 64;
  if (index::cache_policy_for(rows, index::CachePolicy::bulk) == index::CachePolicy::bulk)
    return index::CachePolicy::bulk;
  return rows <= kFewRows ? index::CachePolicy::lookup : index::CachePolicy::many_lookups;
}

// Takes an id for each record, or two for each link. Returns how many of those changed.
std::uint64_t write_by_id(CollectionState& state, WriteQueue& queue, Action action, const Strings& ids) {
  const Lease lease = Lease::for_rows(state.shared.budget, ids.size());
  WriteRequest request{{.ids_only = true}, nullptr, &lease, cache_policy_for_write(ids.size())};
  std::vector<Operation> operations;
  for (std::size_t i = 0; i < ids.size();) {
    Operation operation{.record = {ids[i++]}, .request = &request, .action = action};
    if (is_on_links(action)) operation.other_id = ids[i++];
    if (operation.other_id != operation.record.id) operations.push_back(operation);
    if (operations.size() < lease.batch_rows() && i < ids.size()) continue;
    queue.write(operations, {});
    operations.clear();
  }
  return request.changed;
}

}  // namespace

Collection::Collection(SharedResources& shared, Version version)
    : name_(version.definition->name),
      state_(std::make_unique<CollectionState>(shared, std::move(version))),
      queue_(std::make_unique<WriteQueue>(*state_)) {}

Collection::~Collection() = default;

Snapshot Collection::snapshot() const { return Snapshot(state_->current()); }

Snapshot Collection::snapshot_to_stream() const {
  if (!state_->shared.budget.is_short()) return snapshot();
  try {
    if (state_->unflushed() > 0) flush(*state_);
  } catch (const Error& failure) {
    if (failure.code() != ErrorCode::disk_full) throw;
  }
  return Snapshot(std::make_shared<Version>(without_replicas(*state_->current())));
}

StoreCounts Collection::store(const formats::RowSet& rows, const StoreOptions& options,
                              const OutcomeSink& sink, const QueryContext& context) {
  if (rows.count > kFirstPlanValues && !options.lines_are_seqs)
    index::refuse_if_hopeless(snapshot().settings(), {index::Use::stored, rows.count, rows.sample});
  replan_for_arrival(*state_, rows, context);
  const Lease lease = Lease::for_rows(state_->shared.budget, rows.count);
  WriteRequest request{options, &sink, &lease, cache_policy_for_write(rows.count)};
  std::vector<Operation> operations;
  rows.read(lease.batch_rows(), [&](const formats::Rows& batch) {
    if (!operations.empty()) context.check();
    operations.resize(batch.size(), {.request = &request});
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Operation& operation = operations[i];
      operation.record.id = batch.ids[i];
      operation.record.value = batch.values[i];
      operation.record.original = batch.originals[i];
      operation.record.meta = batch.metas[i];
      operation.line = batch.lines[i];
    }
    queue_->write(operations, context);
  });
  return request.counts;
}

std::uint64_t Collection::remove(const Strings& ids) {
  return write_by_id(*state_, *queue_, Action::remove, ids);
}
std::uint64_t Collection::link(const Strings& ends) {
  return write_by_id(*state_, *queue_, Action::link, ends);
}
std::uint64_t Collection::unlink(const Strings& ends) {
  return write_by_id(*state_, *queue_, Action::unlink, ends);
}

void Collection::repartition(const PartitionOptions& options, const QueryContext& context) {
  nearjoin::storage::repartition(*state_, options, context);
}

bool Collection::wait_for_change(std::uint64_t seen, std::chrono::milliseconds timeout) const {
  return state_->wait_for_seq(seen, timeout);
}

}  // namespace nearjoin::storage
