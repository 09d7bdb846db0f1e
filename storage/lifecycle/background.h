#pragma once

#include <functional>
#include <thread>

#include "storage/lifecycle/collection_core.h"
#include "storage/replicas/rebalancer.h"

namespace nearjoin::storage {

// A database's background threads. Each has one chore, so that a long one delays no other.
class Background {
 public:
  Background(SharedResources& shared, std::function<Cores()> collections,
             const RebalancerOptions& rebalancing);
  ~Background();

 private:
  // Runs a chore on a thread of its own, with a pause between runs. Its context throws once the thread is to
  // stop. Failures are logged.
  void repeat(const char* name, std::chrono::milliseconds pause,
              std::function<void(const QueryContext&)> chore);
  void for_each_collection(const std::function<void(CollectionCore&)>& visit) const;
  void rebalance(const QueryContext& context);

  SharedResources& shared_;
  std::function<Cores()> collections_;
  Rebalancer rebalancer_;
  std::vector<std::jthread> threads_;
};

}  // namespace nearjoin::storage
