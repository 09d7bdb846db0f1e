#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/query_context.h"
#include "storage/collection.h"
#include "storage/collection_state.h"
#include "storage/upkeep/periodic.h"
#include "storage/upkeep/rebalancer.h"

namespace nearjoin::storage {

using ListCollections = std::function<std::vector<std::shared_ptr<Collection>>()>;

// A database's background threads. Each has one chore, so that a long one delays no other.
class Upkeep {
 public:
  Upkeep(SharedResources& shared, ListCollections collections, const RebalancerOptions& rebalancing);
  ~Upkeep();

 private:
  void for_each_state(const std::function<void(CollectionState&)>& visit) const;
  void flush_due() const;
  void renew_views() const;
  void compact_due(const QueryContext& context) const;
  void rebalance(const QueryContext& context);

  SharedResources& shared_;
  ListCollections collections_;
  Rebalancer rebalancer_;
  std::vector<Periodic> threads_;
};

}  // namespace nearjoin::storage
