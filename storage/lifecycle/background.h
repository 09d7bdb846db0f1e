#pragma once

#include <functional>
#include <thread>

#include "storage/lifecycle/collection_core.h"
#include "storage/replicas/rebalancer.h"

namespace nearjoin::storage {

// An open collection is awake while it is in use or needs upkeep, and for a while afterwards.
enum class Which : std::uint8_t { open, awake };

// A database's background threads. Each has one chore, so that a long one delays no other. While nothing is
// read or written, they look at no collection.
class Background {
 public:
  // `tend` wakes and closes collections.
  Background(SharedResources& shared, std::function<Cores(Which)> collections, std::function<void()> tend,
             const RebalancerOptions& rebalancing);
  ~Background();

 private:
  // Runs a chore on a thread of its own, with a pause between runs. Its work is cancelled once the thread is
  // to stop. Failures are logged.
  void repeat(const char* name, std::chrono::milliseconds pause, std::function<void()> chore);
  void for_each(Which which, const std::function<void(CollectionCore&)>& visit) const;
  void expire();
  void renew_views();
  void rebalance();

  SharedResources& shared_;
  std::function<Cores(Which)> collections_;
  Rebalancer rebalancer_;
  std::uint64_t moment_of_views_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace nearjoin::storage
