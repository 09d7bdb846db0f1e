#pragma once

#include <atomic>
#include <cstdint>

namespace nearjoin::inline base {

// The working memory that all requests share, in bytes.
struct MemoryPool {
  std::uint64_t limit = 0;
  std::uint64_t reserve = 0;  // lies past the limit, so that large work cannot take the little that any needs
  std::atomic<std::uint64_t> leased = 0;
};

// The bytes that a batch takes for each hit that it holds.
inline constexpr std::uint64_t kHitBytes = 64;

// Working memory for one request. Nobody waits for it: work that gets less goes in smaller batches, or to
// disk.
class MemoryLease {
 public:
  // Takes up to `wanted` bytes, and always leaves some for the next request. The first `basic` of them may
  // come from the reserve.
  MemoryLease(MemoryPool& pool, std::uint64_t wanted, std::uint64_t basic = 0);
  // Asks for enough to go through so many rows at full speed.
  static MemoryLease for_rows(MemoryPool& pool, std::uint64_t rows);
  ~MemoryLease() { pool_.leased -= bytes_; }
  MemoryLease(const MemoryLease&) = delete;
  MemoryLease& operator=(const MemoryLease&) = delete;

  std::uint64_t bytes() const { return bytes_; }

  // These say what one batch may hold. Neither is ever 0.
  std::size_t batch_rows() const;
  std::size_t most_hits() const;

 private:
  std::uint64_t scaled_to_grant(std::uint64_t basic) const;

  MemoryPool& pool_;
  std::uint64_t basic_;
  std::uint64_t bytes_ = 0;
};

}  // namespace nearjoin::inline base
