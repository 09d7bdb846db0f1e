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
    return replicas + range_tables < (heat.value() > 0 ? overdraft_limit() : replica_limit);
  }
  std::uint64_t overdraft_limit() const { return replica_limit + replica_limit / 8; }

  // Memory is short if a second copy of every replica would not fit.
  bool is_short() const { return replicas > replica_limit / 2; }

  std::uint64_t total;
  DiskOptions disk;
  // Writers flush when deltas pass it; half of it starts a flush in the background.
  std::uint64_t delta_limit;
  MemoryPool work;
  std::uint64_t replica_limit;  // for the replicas, and the tables that list all ranges

  index::MemoryMeter replicas{0};
  index::MemoryMeter range_tables{0};
  index::MemoryMeter deltas{0};

  std::atomic<std::uint64_t> replicas_made{0};
  std::atomic<std::uint64_t> replicas_dropped{0};
  ProbeCounts probes;
};

}  // namespace nearjoin::storage
