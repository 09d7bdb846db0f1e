#include "storage/memory/budget.h"

#include <algorithm>
#include <utility>

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

// The process may use 128 MiB beyond its budget. This much of that is working memory, and the rest is for
// code, stacks, connections and RocksDB's compactions.
constexpr std::uint64_t kWorkBeyondBudget = 48 * kMiB;

}  // namespace

Budget::Budget(std::uint64_t memory, bool replicates)
    : total(memory),
      disk{std::min(memory / 16, 1024 * kMiB), std::min(memory / 8, 64 * kMiB)},
      delta_limit(std::min(memory / 8, 192 * kMiB)),
      work{memory / 8 + kWorkBeyondBudget},
      replica_limit((memory - disk.block_cache - disk.write_buffers - delta_limit - memory / 8) / 9 * 8) {
  if (!replicates) disk.block_cache += std::exchange(replica_limit, 0) / 8 * 9;
}

}  // namespace nearjoin::storage
