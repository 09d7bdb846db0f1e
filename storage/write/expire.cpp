// The part of the write queue that deletes the records that are due. Such a delete waits in the queue like
// any other, but takes its record only if that is still due when the commit is decided. So a renewal either
// comes first and keeps the record, or comes second and stores a new one.

#include <thread>

#include "base/cancellation.h"
#include "base/memory_claim.h"
#include "storage/write/write_queue.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kMostExpiredAtOnce = 1 << 17;

// More records fall due while many are deleted. If that never ends, a request must still get its turn.
constexpr unsigned kMostRounds = 3;

std::vector<Seq> first_due(const Version& version, UnixMillis now) {
  std::vector<Seq> seqs;
  scan_schedule(version, version.counters.next_due, [&](UnixMillis due, Seq seq) {
    if (due <= now) seqs.push_back(seq);
    return due <= now && seqs.size() < kMostExpiredAtOnce;
  });
  return seqs;
}

Strings ids_of(const Version& version, std::span<const Seq> seqs) {
  Strings ids;
  for (std::size_t at = 0; at < seqs.size(); at += kRangeRecords) {
    const FetchedRecords some =
        version.fetch(seqs.subspan(at, std::min(kRangeRecords, seqs.size() - at)), Detail::id, kBulk);
    for (const StoredRecord& stored : some.records) ids.push_back(stored.record.id);
  }
  return ids;
}

}  // namespace

bool WriteQueue::expire_some() {
  auto version = state_.current();
  if (version->counters.next_due == kNoExpiry) return false;
  const UnixMillis now = state_.shared().now();
  if (!has_come(version->counters.next_due, now)) return false;
  const std::unique_lock lock(expiring_, std::try_to_lock);
  if (!lock.owns_lock()) return false;

  const MemoryClaimScope unclaimed;
  version = state_.current();
  std::vector<Seq> seqs = first_due(*version, now);
  const MemoryLease lease = MemoryLease::for_rows(state_.shared().budget.work, seqs.size());
  seqs.resize(std::min(seqs.size(), lease.batch_rows()));
  const Strings ids = ids_of(*version, seqs);
  const Counters before = version->counters;
  version.reset();  // or a full disk could not be given the room of what is deleted

  WriteRequest request{.options = {.ids_only = true}, .only_if_expired_by = now};
  std::vector<Operation> operations(ids.size(), {.request = &request, .action = Action::remove});
  for (std::size_t i = 0; i < ids.size(); ++i) operations[i].record.id = ids[i];
  write(operations, {.cache = CachePolicy::bulk, .lease = &lease});
  // Only a commit can have taken those records off the schedule, unless it was wrong about them.
  if (has_come(before.next_due, now) && state_.current()->counters.commits == before.commits) throw_damaged();
  return true;
}

std::shared_ptr<const Version> WriteQueue::without_overdue() {
  using namespace std::chrono_literals;
  auto version = state_.current();
  for (unsigned round = 0; round < kMostRounds && version->counters.next_due != kNoExpiry; ++round) {
    const UnixMillis began = state_.shared().now();
    if (!version->counters.has_overdue(began)) break;
    // The clock may be set back meanwhile.
    while (version->counters.has_overdue(std::min(began, state_.shared().now()))) {
      version.reset();
      stop_if_cancelled();
      if (!expire_some()) std::this_thread::sleep_for(2ms);
      version = state_.current();
    }
  }
  return version;
}

}  // namespace nearjoin::storage
