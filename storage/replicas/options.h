#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace nearjoin::storage {

// The server uses the defaults. The others show what each part of the rebalancer is worth.
struct RebalancerOptions {
  std::chrono::milliseconds every{100};
  bool replicates = true;  // if not, the block cache gets the replicas' memory
  bool makes_dynamic_partitions = true;
  std::optional<std::uint64_t> partition_memory;  // sets so much of the replicas' memory aside for the graph
};

}  // namespace nearjoin::storage
