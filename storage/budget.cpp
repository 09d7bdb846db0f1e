#include "storage/budget.h"

#include <algorithm>
#include <utility>

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

// The process may use 128 MiB beyond its budget. This much of that is working memory, and the rest is for
// code, stacks, connections and RocksDB's compactions.
constexpr std::uint64_t kWorkBeyondBudget = 48 * kMiB;

constexpr std::uint64_t kRowBytes = 640;  // that a batch takes for each
constexpr std::uint64_t kHitsForARow = 128;

constexpr std::uint64_t kLeastRows = 1024;
constexpr std::uint64_t kMostRows = 1 << 17;
constexpr std::uint64_t kLeastHits = 1 << 15;
constexpr std::uint64_t kMostHits = 1 << 21;

}  // namespace

Budget::Budget(std::uint64_t memory, bool replicates)
    : total(memory),
      disk{std::min(memory / 16, 1024 * kMiB), std::min(memory / 8, 64 * kMiB)},
      delta_limit(std::min(memory / 8, 192 * kMiB)),
      work_limit(memory / 8 + kWorkBeyondBudget),
      replica_limit((memory - disk.block_cache - disk.write_buffers - delta_limit - memory / 8) / 9 * 8) {
  if (!replicates) disk.block_cache += std::exchange(replica_limit, 0) / 8 * 9;
}

Lease::Lease(Budget& budget, std::uint64_t wanted) : budget_(budget) {
  std::uint64_t leased = budget.work;
  do {
    bytes_ = std::min(wanted, (budget.work_limit - leased) / 8 * 7);
  } while (!budget.work.compare_exchange_weak(leased, leased + bytes_));
}

Lease Lease::for_rows(Budget& budget, std::uint64_t rows) {
  if (rows <= kLeastRows) return {budget, 0};
  rows = std::min(rows, kMostRows);
  return {budget, rows * kRowBytes + std::min(rows * kHitsForARow, kMostHits) * kHitBytes};
}

std::size_t Lease::batch_rows() const {
  return std::clamp(bytes_ / 4 * 3 / kRowBytes, kLeastRows, kMostRows);
}

std::size_t Lease::most_hits() const {
  return std::clamp((bytes_ - std::min(bytes_, batch_rows() * kRowBytes)) / kHitBytes, kLeastHits, kMostHits);
}

}  // namespace nearjoin::storage
