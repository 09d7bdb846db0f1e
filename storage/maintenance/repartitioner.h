#pragma once

#include <mutex>

#include "storage/state/collection_state.h"

namespace nearjoin::storage {

// Says whether the graph has been queried since the last build, and has no partitions or has changed.
bool needs_partitioning(const Version& version);

// Builds a collection's primary partitions, while reads and writes go on. Thread-safe: builds take turns.
class Repartitioner {
 public:
  explicit Repartitioner(CollectionState& state) : state_(state) {}

  void repartition(const PartitionOptions& options, const QueryContext& context);
  void repartition_if_due(const QueryContext& context);

 private:
  void build(const PartitionOptions& options, const QueryContext& context);

  CollectionState& state_;
  std::mutex building_;
  Backlog::Clock::time_point next_build_;  // no sooner, unless a user asks
};

}  // namespace nearjoin::storage
