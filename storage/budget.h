#pragma once

#include <atomic>
#include <cstdint>

#include "index/tables/heat.h"
#include "index/tables/memory.h"
#include "index/tables/prober.h"
#include "storage/disk/disk.h"

namespace nearjoin::storage {

// How a database's memory is shared out, and how much of each share is in use.
struct Budget {
  Budget(std::uint64_t memory, bool replicates);

  // Whether a replica that a write changes is made anew, rather than dropped. A hot one may overdraw a
  // little, until the rebalancer drops a colder one.
  bool keeps_replica(const index::Heat& heat) const {
    return replicas + range_tables < (heat.value() > 0 ? overdraft_limit() : replica_limit);
  }
  std::uint64_t overdraft_limit() const { return replica_limit + replica_limit / 8; }

  // Whether a second copy of every replica would not fit.
  bool is_short() const { return replicas > replica_limit / 2; }

  std::uint64_t total;
  DiskOptions disk;
  // Writers flush when deltas pass it; half of it starts a flush in the background.
  std::uint64_t delta_limit;
  std::uint64_t work_limit;     // of all leases together
  std::uint64_t replica_limit;  // for the replicas, and the tables that list all ranges

  index::MemoryMeter replicas{0};
  index::MemoryMeter range_tables{0};
  index::MemoryMeter deltas{0};
  index::MemoryMeter work{0};

  std::atomic<std::uint64_t> replicas_made{0};
  std::atomic<std::uint64_t> replicas_dropped{0};
  index::ProbeCounts probes;
};

// What a batch takes for each hit.
inline constexpr std::uint64_t kHitBytes = 64;

// Working memory for one request. Nobody waits for it: work that gets less goes in smaller batches, or to
// disk.
class Lease {
 public:
  // Takes up to `wanted` bytes, and always leaves some for the next request.
  Lease(Budget& budget, std::uint64_t wanted);
  // Enough to go through so many rows at full speed.
  static Lease for_rows(Budget& budget, std::uint64_t rows);
  ~Lease() { budget_.work -= bytes_; }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  std::uint64_t bytes() const { return bytes_; }

  // What one batch may hold. Both have a floor, whatever was granted.
  std::size_t batch_rows() const;
  std::size_t most_hits() const;

 private:
  Budget& budget_;
  std::uint64_t bytes_ = 0;
};

}  // namespace nearjoin::storage
