#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>

#include "storage/fair_mutex.h"
#include "storage/shared_resources.h"
#include "storage/version.h"

namespace nearjoin::storage {

// A collection's current version, and the one way to a new one. Locks are taken in the order in which they
// are declared; readers take only the last, for a moment.
class CollectionState {
 public:
  using Clock = std::chrono::steady_clock;
  using Change = std::function<void(Version&, Batch&)>;

  CollectionState(SharedResources& database, Version version);
  ~CollectionState();

  std::shared_ptr<const Version> current() const;

  // Lets `change` edit a copy of the current version and fill a batch, then writes the one and publishes the
  // other. If either fails, nothing has changed. Throws not_found once the collection is dropped.
  void update(Sync sync, const Change& change);

  // Erases the collection from the disk. Snapshots that exist keep working.
  void drop();
  bool dropped() const { return dropped_; }
  void throw_if_dropped() const;

  // True once the seq has been given out, or the collection dropped.
  bool wait_for_seq(Seq seq, std::chrono::milliseconds timeout) const;

  // What the deltas hold, and so what a crash would have to replay.
  std::uint64_t unflushed() const { return unflushed_; }
  void add_unflushed(std::uint64_t bytes);
  void remove_unflushed(std::uint64_t bytes);

  SharedResources& shared;
  Sync durability = Sync::yes;  // of commits; set before the first
  std::atomic<Clock::time_point> last_commit = Clock::now();
  std::atomic<std::uint64_t> uncompacted = 0;         // bytes written or erased since the last compaction
  std::atomic<std::uint64_t> written_by_deletes = 0;  // bytes, likewise
  // For the thread that compacts: when much was last written, and `uncompacted` then.
  Clock::time_point last_busy = Clock::now();
  std::uint64_t uncompacted_when_busy = 0;

  std::mutex compacting;                // held through a whole compaction
  std::mutex planning;                  // held through a whole rebuild of the index
  std::mutex partitioning;              // held through a whole build of the graph's partitions
  Clock::time_point next_partitioning;  // under that lock: no sooner, unless a user asks
  FairMutex writing;                    // held from reading a version to committing what was decided on it
  std::mutex flushing;                  // held through a whole flush
  std::atomic<std::uint64_t> journal_start = 0;  // the oldest commit still in the journal

 private:
  FairMutex updating_;
  mutable std::mutex publishing_;  // held only to copy or swap the pointer
  mutable std::condition_variable published_;
  std::shared_ptr<const Version> current_;
  std::atomic<bool> dropped_ = false;
  std::atomic<std::uint64_t> unflushed_ = 0;
};

}  // namespace nearjoin::storage
