#include "storage/maintenance/repartitioner.h"

#include "base/cancellable_lock.h"
#include "storage/maintenance/primaries.h"

namespace nearjoin::storage {
namespace {

using Clock = Backlog::Clock;

// A build waits for a pause in the writes, unless this share of the records has changed. Either way building
// takes at most a tenth of the time.
constexpr std::chrono::seconds kPause{3};
constexpr std::uint64_t kChangedOneIn = 20;
constexpr unsigned kRestForAUnitOfWork = 9;

std::uint64_t changed_records(const Version& version) {
  const ChangeMarks& marks = version.partitions->marks();
  return marks.count() + (version.counters.next_seq - marks.end());
}

bool is_due(const Version& version) {
  return needs_partitioning(version) &&
         (!version.partitions || changed_records(version) * kChangedOneIn >= version.counters.records ||
          Clock::now() - version.backlog.last_commit >= kPause);
}

}  // namespace

bool needs_partitioning(const Version& version) {
  return *version.graph_is_queried && (!version.partitions || changed_records(version) > 0);
}

void Repartitioner::repartition(const PartitionOptions& options, const QueryContext& context) {
  const auto lock = lock_unless_cancelled(building_);
  build(options, context);
}

void Repartitioner::repartition_if_due(const QueryContext& context) {
  const std::unique_lock lock(building_, std::try_to_lock);
  if (!lock.owns_lock() || Clock::now() < next_build_ || !is_due(*state_.current())) return;
  const auto partitions = state_.current()->partitions;
  build(partitions ? partitions->manifest().options : PartitionOptions{}, context);
}

void Repartitioner::build(const PartitionOptions& options, const QueryContext& context) {
  const auto started = Clock::now();
  std::shared_ptr<const Version> version;
  state_.as_sole_writer([&] {
    state_.apply(BeginPartitions{});
    version = state_.current();
  });
  Disk& disk = state_.shared().disk;
  const KeyspaceId keyspace = state_.shared().new_keyspace();
  const QueryContext unless_dropped = context.also_checking([&] { state_.throw_if_dropped(); });
  try {
    state_.apply(
        FinishPartitions{keyspace, write_primaries(*version, options, keyspace, disk, unless_dropped)},
        Sync::yes);
  } catch (...) {
    if (!state_.dropped()) state_.apply(AbandonPartitions{});
    disk.erase(keyspace);
    throw;
  }
  const auto now = Clock::now();
  next_build_ = now + std::max<Clock::duration>(kRestForAUnitOfWork * (now - started), kPause);
}

}  // namespace nearjoin::storage
