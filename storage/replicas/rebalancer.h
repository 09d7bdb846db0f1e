#pragma once

#include <span>

#include "storage/replicas/options.h"
#include "storage/state/collection_state.h"

namespace nearjoin::storage {

// Keeps replicas and dynamic partitions where the load is, across all collections. It is for one thread.
class Rebalancer {
 public:
  Rebalancer(Budget& budget, const RebalancerOptions& options) : budget_(budget), options_(options) {}

  // Ages the heat, and carries out some of the policy's moves. Returns true if it has more to make at once.
  // It keeps no collection from closing, but the one that it is at work on.
  bool step(std::span<const std::weak_ptr<CollectionState>> states);
  // Says whether further steps would do nothing until a collection is used.
  bool is_at_rest() const { return !is_busy_ && !has_unsaved_heat_; }

 private:
  Budget& budget_;
  RebalancerOptions options_;
  Backlog::Clock::time_point last_step_ = Backlog::Clock::now();
  Backlog::Clock::time_point last_saved_ = last_step_;
  bool is_busy_ = false;  // the last step saw reads, or made moves
  bool has_unsaved_heat_ = false;
};

}  // namespace nearjoin::storage
