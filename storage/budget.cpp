#include "storage/budget.h"

#include <algorithm>

namespace nearjoin {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

// The working memory of a commit, for each row and each hit.
constexpr std::uint64_t kRowBytes = 512;
constexpr std::uint64_t kHitBytes = 64;

}  // namespace

Budget::Budget(std::uint64_t memory)
    : total(memory),
      disk{std::clamp(memory / 16, 2 * kMiB, 1024 * kMiB), std::clamp(memory / 8, 8 * kMiB, 64 * kMiB)},
      delta_limit(std::min(memory / 6, 256 * kMiB)),
      batch_rows(std::clamp<std::uint64_t>(memory / 4 / kRowBytes, 1 << 16, 1 << 17)),
      most_hits(std::clamp<std::uint64_t>(memory / 16 / kHitBytes, 1 << 18, 1 << 21)) {
  const std::uint64_t others = disk.block_cache + disk.write_buffers + delta_limit;
  replica_limit = memory > others ? (memory - others) / 9 * 8 : 0;
}

}  // namespace nearjoin
