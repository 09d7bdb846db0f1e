#pragma once

#include <span>

#include "storage/collection_state.h"
#include "storage/upkeep/rebalancer_options.h"

namespace nearjoin::storage {

// Keeps replicas and dynamic partitions where the load is, across all collections. For one thread.
class Rebalancer {
 public:
  Rebalancer(Budget& budget, const RebalancerOptions& options) : budget_(budget), options_(options) {}

  // Ages the heat, and carries out some of the policy's moves. True if it has more to make at once.
  bool step(std::span<CollectionState* const> states);

 private:
  Budget& budget_;
  RebalancerOptions options_;
  CollectionState::Clock::time_point last_step_ = CollectionState::Clock::now();
  CollectionState::Clock::time_point last_saved_ = last_step_;
  bool has_unsaved_heat_ = false;
};

}  // namespace nearjoin::storage
