#include "storage/memory/budget.h"

#include <algorithm>
#include <utility>

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

// The process may use 128 MiB beyond its budget. This much of that is working memory, and the rest is for
// code, stacks, connections and RocksDB's compactions.
constexpr std::uint64_t kWorkBeyondBudget = 40 * kMiB;
constexpr std::uint64_t kWorkReserve = 12 * kMiB;
// This much of it is for what old versions hold, and for the commit that takes the deltas past their share.
constexpr std::uint64_t kHeldBeyondBudget = 16 * kMiB;

}  // namespace

Budget::Budget(std::uint64_t memory, bool replicates)
    : total(memory),
      disk{std::min(memory / 16, 1024 * kMiB), std::min(memory / 8, 64 * kMiB)},
      delta_limit(std::min(memory / 8, 192 * kMiB)),
      work{memory / 8 + kWorkBeyondBudget, kWorkReserve},
      replica_limit((memory - disk.block_cache - disk.write_buffers - delta_limit - memory / 8) / 9 * 8),
      open_limit(replica_limit / 2 + 2 * kMiB),
      most_held(overdraft_limit() + delta_limit + kHeldBeyondBudget) {
  if (!replicates) disk.block_cache += std::exchange(replica_limit, 0) / 8 * 9;
}

std::int64_t Budget::room_for_replicas() const {
  const std::uint64_t allowed = delta_limit + kHeldBeyondBudget;
  return static_cast<std::int64_t>(replica_limit - lent - range_tables - names -
                                   (std::max(held_deltas.load(), allowed) - allowed));
}

void throw_overdrawn() {
  throw Error(
      ErrorCode::overloaded,
      "the collections in use and their slow readers have taken all the memory; try again later, or " +
          remedy(Remedy::allow_more_memory));
}

}  // namespace nearjoin::storage
