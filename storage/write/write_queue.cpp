#include "storage/write/write_queue.h"

#include <thread>
#include <utility>

#include "storage/write/decide.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kFirstCommitRows = 1 << 15;

// A bulk load often comes in requests of some hundreds of rows, so those heat only a little.
CachePolicy cache_policy_for_write(std::size_t rows) {
  constexpr std::size_t kFewRows = 64;
  if (cache_policy_for(rows, CachePolicy::bulk) == CachePolicy::bulk) return CachePolicy::bulk;
  return rows <= kFewRows ? CachePolicy::lookup : CachePolicy::many_lookups;
}

}  // namespace

WriteQueue::WriteQueue(CollectionState& state, Flusher& flusher, Compactor& compactor, Sync durability)
    : state_(state),
      flusher_(flusher),
      compactor_(compactor),
      durability_(durability),
      pace_(kFirstCommitRows, 0) {}

StoreCounts WriteQueue::store(const formats::RowSet& rows, const StoreOptions& options,
                              const OutcomeSink& sink, const QueryContext& context) {
  const MemoryLease lease = MemoryLease::for_rows(state_.shared().budget.work, rows.count);
  WriteRequest request{options, &sink};
  std::vector<Operation> operations;
  rows.read(lease.batch_rows(), [&](const formats::Rows& batch) {
    if (!operations.empty()) context.check();
    operations.resize(batch.size(), {.request = &request});
    for (std::size_t i = 0; i < batch.size(); ++i) {
      operations[i].record = {batch.ids[i], batch.values[i], batch.originals[i], batch.metas[i]};
      operations[i].line = batch.lines[i];
    }
    write(operations, context.with(lease).with(cache_policy_for_write(rows.count)));
  });
  return request.counts;
}

std::uint64_t WriteQueue::write_by_id(Action action, const Strings& ids) {
  const MemoryLease lease = MemoryLease::for_rows(state_.shared().budget.work, ids.size());
  WriteRequest request{{.ids_only = true}};
  std::vector<Operation> operations;
  for (std::size_t i = 0; i < ids.size();) {
    Operation operation{.record = {ids[i++]}, .request = &request, .action = action};
    if (is_on_links(action)) operation.other_id = ids[i++];
    if (operation.other_id != operation.record.id) operations.push_back(operation);
    if (operations.size() < lease.batch_rows() && i < ids.size()) continue;
    write(operations, {.cache = cache_policy_for_write(ids.size()), .lease = &lease});
    operations.clear();
  }
  return request.changed;
}

void WriteQueue::write(std::span<const Operation> operations, const QueryContext& context) {
  while (!operations.empty()) {
    const Action action = operations.front().action;
    const bool deletes = action == Action::remove || action == Action::unlink;
    operations =
        operations.subspan(deletes ? delete_some(operations, context) : commit_some(operations, context));
    if (!operations.empty()) context.check();
  }
}

// If the disk has no room for the commit, this tries ever smaller ones. Then it compacts, and for a few
// seconds waits for the room that RocksDB's own compactions hold.
std::size_t WriteQueue::delete_some(std::span<const Operation> operations, const QueryContext& context) {
  using namespace std::chrono_literals;
  compactor_.make_room_if_deletes_need_it();
  const auto deadline = Backlog::Clock::now() + 5s;
  for (std::size_t count = operations.size();;) {
    try {
      return commit_some(operations.first(count), context);
    } catch (const Error& failure) {
      if (failure.code() != ErrorCode::disk_full || Backlog::Clock::now() > deadline) throw;
    }
    if (count > 1) {
      count = (count + 3) / 4;
    } else {
      compactor_.make_room();
      std::this_thread::sleep_for(100ms);
      count = operations.size();
    }
  }
}

std::size_t WriteQueue::commit_some(std::span<const Operation> operations, const QueryContext& context) {
  flusher_.flush_if_over_budget();
  Waiter self{operations};
  std::unique_lock lock(mutex_);
  waiting_.push_back(&self);
  self.wake.wait(lock, [&] { return self.done > 0 || waiting_.front() == &self; });
  if (self.done == 0) lead(lock, context);
  if (const auto failure = std::exchange(operations.front().request->failure, nullptr))
    std::rethrow_exception(failure);
  return self.done;
}

void WriteQueue::lead(std::unique_lock<std::mutex>& lock, const QueryContext& context) {
  std::span<const Operation> operations = waiting_.front()->operations;
  std::vector<Operation> together;
  std::size_t done = 0;
  try {
    const MemoryLease& lease = *context.lease;
    pace_.set_most_hits(lease.most_hits());
    const std::size_t room = std::min(pace_.size(), lease.batch_rows());
    if (waiting_.size() > 1 && operations.size() < room) {
      const bool is_full = state_.shared().disk.is_full();
      for (const Waiter* waiter : waiting_) {
        if (together.size() + waiter->operations.size() > room) break;
        const Action action = waiter->operations.front().action;
        if (!share_a_commit(action, operations.front().action)) break;
        if (is_full && action != operations.front().action) break;  // stores would take the deletes down too
        together.insert(together.end(), waiter->operations.begin(), waiter->operations.end());
      }
      operations = together;
    }
    lock.unlock();
    state_.as_sole_writer([&] { done = commit_prefix(operations, context); });
  } catch (...) {
    for (const Operation& operation : operations) operation.request->failure = std::current_exception();
    done = operations.size();
  }

  if (!lock.owns_lock()) lock.lock();
  while (done > 0) {
    Waiter& served = *waiting_.front();
    waiting_.pop_front();
    served.done = std::min(done, served.operations.size());
    done -= served.done;
    served.wake.notify_one();
  }
  if (!waiting_.empty()) waiting_.front()->wake.notify_one();
}

std::size_t WriteQueue::commit_prefix(std::span<const Operation> operations, const QueryContext& context) {
  const std::size_t fitting = state_.current()->batch_limit(
      std::min(operations.size(), pace_.size()), [&](std::size_t i) { return operations[i].record.value; });
  return pace_.advance(0, fitting, [&](std::size_t /*begin*/, std::size_t end, std::size_t most_hits) {
    const auto version = state_.current();
    const QueryContext bounded = context.with_most_hits(most_hits);
    const Decision decision = decide(*version, operations.first(end), bounded);
    if (decision.commit) state_.apply(ApplyCommit{*decision.commit}, durability_);
    decision.report();
    return decision.done;
  });
}

}  // namespace nearjoin::storage
