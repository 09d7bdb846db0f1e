#include "storage/replicas/replica_loan.h"

#include "storage/memory/allocator.h"
#include "storage/state/ranges.h"

namespace nearjoin::storage {
namespace {

bool is_a_cold_replica(const RangeStatus& range) {
  return range.replicated && range.bytes > 0 && !range.is_partition && range.heat->value() < 1;
}

}  // namespace

// The allocator must give its pages back before replicas take their place.
ReplicaLoan::~ReplicaLoan() {
  if (bytes() > 0) const EagerRelease at_once;
}

bool ReplicaLoan::pays(const Version& version) {
  return bytes_of_ranges(version) > 2 * version.budget->replica_limit;
}

void ReplicaLoan::renew(std::uint64_t wanted) {
  wanted = std::min(wanted, available(UINT64_MAX));
  if (wanted == 0) return charge_.set(0);
  std::vector<RangeStatus> cold;
  std::uint64_t freed = 0;
  {
    const auto version = state_.current();
    for (const RangeStatus& range : list_ranges(*version)) {
      if (available(freed) >= wanted) break;
      if (!is_a_cold_replica(range)) continue;
      cold.push_back(range);
      freed += range.bytes;
    }
  }
  // The rebalancer must know of the loan first, or it would make the replicas again.
  charge_.set(std::min(wanted, available(freed)));
  state_.apply(DropReplicas{cold});
  // Readers may still hold some of them.
  charge_.set(std::min(bytes(), available(0)));
  index::release_free_pages(index::PageSize::small);
}

// A quarter of the share is never lent, so that ranges which grow hot find room.
std::uint64_t ReplicaLoan::available(std::uint64_t freed) const {
  const Budget& budget = state_.shared().budget;
  const auto room = budget.room_for_replicas() + static_cast<std::int64_t>(bytes());
  const std::uint64_t replicas = budget.replicas;
  const auto kept = std::max(replicas - std::min(replicas, freed), budget.replica_limit / 4);
  return std::max<std::int64_t>(room - static_cast<std::int64_t>(kept), 0);
}

}  // namespace nearjoin::storage
