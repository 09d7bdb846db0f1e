#pragma once

#include "base/allowance.h"
#include "storage/state/version.h"

namespace nearjoin::storage {

// Working memory for the part of a commit that does not follow from its number of operations: their matches,
// and the links and groups that they upset. It draws on the writer's lease, and then on the pool.
class CommitMemory {
 public:
  CommitMemory(const Version& version, const QueryContext& context) : allowance_(version.budget->work) {
    if (context.lease != nullptr)
      allowance_.give_back(std::min(context.lease->bytes() / kHitBytes, context.most_hits) * kHitBytes);
  }

  // Throws TooManyHits if the memory cannot be had, so that a smaller commit is tried.
  void take(std::uint64_t bytes) {
    if (!allowance_.take(bytes)) throw index::TooManyHits{};
    taken_ += bytes;
  }
  void give_back(std::uint64_t bytes) {
    allowance_.give_back(bytes);
    taken_ -= bytes;
  }

  std::uint64_t taken() const { return taken_; }

 private:
  Allowance allowance_;
  std::uint64_t taken_ = 0;
};

// Holds some of a commit's memory for a while.
class BorrowedMemory {
 public:
  explicit BorrowedMemory(CommitMemory& memory) : memory_(memory) {}
  ~BorrowedMemory() { memory_.give_back(bytes_); }
  BorrowedMemory(const BorrowedMemory&) = delete;
  BorrowedMemory& operator=(const BorrowedMemory&) = delete;

  void take(std::uint64_t bytes) {
    memory_.take(bytes);
    bytes_ += bytes;
  }

 private:
  CommitMemory& memory_;
  std::uint64_t bytes_ = 0;
};

}  // namespace nearjoin::storage
