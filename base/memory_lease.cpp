#include "base/memory_lease.h"

#include <algorithm>

namespace nearjoin::inline base {
namespace {

constexpr std::uint64_t kRowBytes = 640;  // that a batch takes for each row
constexpr std::uint64_t kHitsForARow = 128;

// A basic batch holds so much. It shrinks only when the reserve runs out.
constexpr std::uint64_t kBasicRows = 1024;
constexpr std::uint64_t kBasicHits = 1 << 15;
constexpr std::uint64_t kMostShrinking = 16;

constexpr std::uint64_t kMostRows = 1 << 17;
constexpr std::uint64_t kMostHits = 1 << 21;

std::uint64_t bytes_for(std::uint64_t rows, std::uint64_t most_rows, std::uint64_t most_hits) {
  rows = std::min(rows, most_rows);
  return rows * kRowBytes + std::min(rows * kHitsForARow, most_hits) * kHitBytes;
}

}  // namespace

MemoryLease::MemoryLease(MemoryPool& pool, std::uint64_t wanted, std::uint64_t basic)
    : pool_(pool), basic_(basic) {
  std::uint64_t leased = pool.leased;
  const auto free_below = [&](std::uint64_t limit) { return limit - std::min(limit, leased); };
  do {
    bytes_ = std::max(std::min(wanted, free_below(pool.limit) / 8 * 7),
                      std::min(basic, free_below(pool.limit + pool.reserve) / 2));
  } while (!pool.leased.compare_exchange_weak(leased, leased + bytes_));
}

MemoryLease MemoryLease::for_rows(MemoryPool& pool, std::uint64_t rows) {
  const std::uint64_t basic = bytes_for(rows, kBasicRows, kBasicHits);
  return {pool, rows <= kBasicRows ? basic : bytes_for(rows, kMostRows, kMostHits), basic};
}

std::uint64_t MemoryLease::scaled_to_grant(std::uint64_t basic) const {
  return bytes_ >= basic_ ? basic : std::max(basic * bytes_ / basic_, basic / kMostShrinking);
}

std::size_t MemoryLease::batch_rows() const {
  if (bytes_ <= basic_) return scaled_to_grant(kBasicRows);
  return std::clamp(bytes_ / 4 * 3 / kRowBytes, kBasicRows, kMostRows);
}

std::size_t MemoryLease::most_hits() const {
  return std::clamp((bytes_ - std::min(bytes_, batch_rows() * kRowBytes)) / kHitBytes,
                    scaled_to_grant(kBasicHits), kMostHits);
}

}  // namespace nearjoin::inline base
