#pragma once

#include <atomic>
#include <cstdint>

namespace nearjoin::inline base {

// The working memory that all requests share, in bytes.
struct MemoryPool {
  std::uint64_t limit = 0;
  std::atomic<std::uint64_t> leased = 0;
};

// The bytes that a batch takes for each hit that it holds.
inline constexpr std::uint64_t kHitBytes = 64;

// Working memory for one request. Nobody waits for it: work that gets less goes in smaller batches, or to
// disk.
class MemoryLease {
 public:
  // Takes up to `wanted` bytes, and always leaves some for the next request.
  MemoryLease(MemoryPool& pool, std::uint64_t wanted);
  // Asks for enough to go through so many rows at full speed.
  static MemoryLease for_rows(MemoryPool& pool, std::uint64_t rows);
  ~MemoryLease() { pool_.leased -= bytes_; }
  MemoryLease(const MemoryLease&) = delete;
  MemoryLease& operator=(const MemoryLease&) = delete;

  std::uint64_t bytes() const { return bytes_; }

  // These say what one batch may hold. Both have a floor, whatever was granted.
  std::size_t batch_rows() const;
  std::size_t most_hits() const;

 private:
  MemoryPool& pool_;
  std::uint64_t bytes_ = 0;
};

}  // namespace nearjoin::inline base
