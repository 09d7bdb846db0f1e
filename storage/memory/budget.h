#pragma once

#include <atomic>
#include <cstdint>

#include "base/query_context.h"
#include "index/tables/heat.h"
#include "index/tables/memory.h"
#include "storage/kv/disk.h"

namespace nearjoin::storage {

// How a database's memory is shared out, and how much of each share is in use.
struct Budget {
  Budget(std::uint64_t memory, bool replicates);

  // Says whether a replica that a write changes is made anew, rather than dropped. A hot one may overdraw a
  // little, until the rebalancer drops a colder one.
  bool keeps_replica(const index::Heat& heat) const {
    return replicas + lent + range_tables + names < (heat.value() > 0 ? overdraft_limit() : replica_limit);
  }
  std::uint64_t overdraft_limit() const { return replica_limit + replica_limit / 8; }

  // Memory is short if a second copy of every replica would not fit, or if old deltas have filled their
  // share.
  bool is_short() const {
    return replicas + lent > replica_limit / 2 || held_deltas > deltas + delta_limit / 2;
  }

  // Replicas, open collections and deltas can pass their shares while readers hold old versions, or while
  // many collections are in use at once. This says whether they are so far past them that nothing more may be
  // opened or written.
  bool is_overdrawn() const { return replicas + lent + range_tables + held_deltas > most_held; }
  // Returns what is left for replicas, which give way to all else. It is negative if the rest is too much.
  std::int64_t room_for_replicas() const;

  std::uint64_t total;
  DiskOptions disk;
  // Writers flush when deltas pass it; half of it starts a flush in the background.
  std::uint64_t delta_limit;
  MemoryPool work;
  std::uint64_t replica_limit;  // for the replicas and the open collections
  std::uint64_t open_limit;     // past which collections are closed
  std::uint64_t most_held;

  index::MemoryMeter replicas{0};
  index::MemoryMeter lent{0};          // out of the replicas' share, as working memory
  index::MemoryMeter range_tables{0};  // the open collections: their settings, plans and lists of ranges
  index::MemoryMeter names{0};         // of all collections
  index::MemoryMeter deltas{0};        // of the current versions
  index::MemoryMeter held_deltas{0};   // of all versions that anyone holds

  std::atomic<std::uint64_t> replicas_made{0};
  std::atomic<std::uint64_t> replicas_dropped{0};
  ProbeCounts probes;
};

// Throws overloaded.
[[noreturn]] void throw_overdrawn();

}  // namespace nearjoin::storage
