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
      const std::uint64_t wanted = std::max(bytes - left_, leased_ < kBasic ? kFirstSteps : kStep);
      if (leases_.emplace_back(pool_, wanted, leased_ + wanted <= kBasic ? wanted : 0).bytes() < wanted) {
        leases_.pop_back();
        return false;
      }
      left_ += wanted;
      leased_ += wanted;
    }
    left_ -= bytes;
    return true;
  }

  // Later takes may use the bytes again. The leases last as long as the allowance.
  void give_back(std::uint64_t bytes) { left_ += bytes; }

 private:
  static constexpr std::uint64_t kStep = 1 << 20;
  static constexpr std::uint64_t kFirstSteps = 128 << 10;
  static constexpr std::uint64_t kBasic = 3 * kStep;  // may come from the pool's reserve

  MemoryPool& pool_;
  std::list<MemoryLease> leases_;
  std::uint64_t leased_ = 0;
  std::uint64_t left_ = kFirstSteps;  // a small part of what any request takes anyway
};

}  // namespace nearjoin::inline base
