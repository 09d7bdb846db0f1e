#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Which ranges deserve a replica. A pure function: it knows nothing of what a range holds.
namespace nearjoin::storage {

struct RangeLoad {
  std::uint64_t bytes = 0;
  float heat = 0;
  bool replicated = false;
};

// Positions among the ranges. The hottest to make comes first.
struct ReplicaMoves {
  std::vector<std::size_t> drop;
  std::vector<std::size_t> make;
};

// `room` is the memory that is free for replicas, negative if they are over their limit. Ranges are ranked by
// heat for each byte. The coldest replicas go until there is no overdraft; free memory is filled, with ranges
// that nobody reads too; then a range replaces replicas that are clearly slacker than it. Stops once it makes
// `most_bytes`.
ReplicaMoves choose_moves(std::span<const RangeLoad> ranges, std::int64_t room, std::uint64_t most_bytes);

}  // namespace nearjoin::storage
