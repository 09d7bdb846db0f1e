#include "base/memory_lease.h"

#include <algorithm>

namespace nearjoin::inline base {
namespace {

constexpr std::uint64_t kRowBytes = 640;  // that a batch takes for each row
constexpr std::uint64_t kHitsForARow = 128;

constexpr std::uint64_t kLeastRows = 1024;
constexpr std::uint64_t kMostRows = 1 << 17;
constexpr std::uint64_t kLeastHits = 1 << 15;
constexpr std::uint64_t kMostHits = 1 << 21;

}  // namespace

MemoryLease::MemoryLease(MemoryPool& pool, std::uint64_t wanted) : pool_(pool) {
  std::uint64_t leased = pool.leased;
  do {
    bytes_ = std::min(wanted, (pool.limit - leased) / 8 * 7);
  } while (!pool.leased.compare_exchange_weak(leased, leased + bytes_));
}

MemoryLease MemoryLease::for_rows(MemoryPool& pool, std::uint64_t rows) {
  if (rows <= kLeastRows) return {pool, 0};
  rows = std::min(rows, kMostRows);
  return {pool, rows * kRowBytes + std::min(rows * kHitsForARow, kMostHits) * kHitBytes};
}

std::size_t MemoryLease::batch_rows() const {
  return std::clamp(bytes_ / 4 * 3 / kRowBytes, kLeastRows, kMostRows);
}

std::size_t MemoryLease::most_hits() const {
  return std::clamp((bytes_ - std::min(bytes_, batch_rows() * kRowBytes)) / kHitBytes, kLeastHits, kMostHits);
}

}  // namespace nearjoin::inline base
