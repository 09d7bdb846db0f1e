#pragma once

#include <atomic>
#include <cstdint>

#include "index/tables/heat.h"
#include "index/tables/memory.h"
#include "storage/disk/disk.h"

namespace nearjoin {

// How a database's memory is shared out, and how much of each share is in use.
struct Budget {
  explicit Budget(std::uint64_t memory);

  // Whether a replica that a write changes is made anew, rather than dropped.
  bool keeps_replica(const Heat& heat) const {
    return replicas < replica_limit + (heat.value() > 0 ? replica_limit / 8 : 0);
  }

  std::uint64_t total;
  DiskOptions disk;
  std::uint64_t
      delta_limit;         // writers flush when deltas pass it; half of it starts a flush in the background
  std::size_t batch_rows;  // of one commit
  std::size_t most_hits;   // that one batch holds
  std::uint64_t replica_limit;  // what the others leave

  MemoryMeter replicas{0};
  MemoryMeter deltas{0};
};

}  // namespace nearjoin
