#pragma once

#include <algorithm>
#include <list>

#include "base/memory_lease.h"

namespace nearjoin::inline base {

// Working memory for work that cannot tell in advance how much it needs: leases, taken as it grows.
class Allowance {
 public:
  explicit Allowance(MemoryPool& pool) : pool_(pool) {}

  // Returns false, with nothing taken, if other work holds the memory.
  bool take(std::uint64_t bytes) {
    if (bytes > left_) {
      const std::uint64_t wanted = std::max(bytes - left_, kStep);
      if (leases_.emplace_back(pool_, wanted).bytes() < wanted) {
        leases_.pop_back();
        return false;
      }
      left_ += wanted;
    }
    left_ -= bytes;
    return true;
  }

  // Later takes may use the bytes again. The leases last as long as the allowance.
  void give_back(std::uint64_t bytes) { left_ += bytes; }

 private:
  static constexpr std::uint64_t kStep = 1 << 20;

  MemoryPool& pool_;
  std::list<MemoryLease> leases_;
  std::uint64_t left_ = 3 * kStep;  // what any request may take without a lease
};

}  // namespace nearjoin::inline base
