#include "storage/lifecycle/background.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;

constexpr auto kPauseAfterFailure = 5000ms;

struct Stopped {};

}  // namespace

Background::Background(SharedResources& shared, std::function<Cores()> collections,
                       const RebalancerOptions& rebalancing)
    : shared_(shared), collections_(std::move(collections)), rebalancer_(shared.budget, rebalancing) {
  shared_.disk.start_serving();
  repeat("flushing", 50ms, [this](const QueryContext& context) {
    for_each_collection([&](CollectionCore& core) { core.flusher.flush_if_due(context); });
  });
  repeat("renewing views of the disk", 500ms, [this](const QueryContext&) {
    shared_.disk.maintain();
    for_each_collection([](CollectionCore& core) { core.state.apply(RenewView{}); });
  });
  repeat("compacting", 1s, [this](const QueryContext& context) {
    compact_erased(shared_.disk);
    for_each_collection([&](CollectionCore& core) {
      context.check();
      core.compactor.compact_if_due(context);
    });
  });
  repeat("rebalancing", rebalancing.every, std::bind_front(&Background::rebalance, this));
  repeat("releasing memory", 1s, [&budget = shared.budget](const QueryContext&) {
    // While writes go on and memory is ample, the next flush would only fault the pages in again.
    if (budget.deltas == 0 || budget.is_short()) index::release_free_pages();
  });
  repeat("planning", 100ms, [this](const QueryContext& context) {
    for_each_collection([&](CollectionCore& core) { core.replanner.replan_if_due(context); });
  });
  repeat("partitioning", 200ms, [this](const QueryContext& context) {
    for_each_collection([&](CollectionCore& core) { core.repartitioner.repartition_if_due(context); });
  });
}

Background::~Background() {
  for (std::jthread& thread : threads_) thread.request_stop();
  shared_.disk.stop_serving();
  threads_.clear();
}

void Background::repeat(const char* name, std::chrono::milliseconds pause,
                        std::function<void(const QueryContext&)> chore) {
  threads_.emplace_back([name, pause, chore = std::move(chore)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any sleep;
    const QueryContext context{.cancellation = [&] {
      if (stop.stop_requested()) throw Stopped{};
    }};
    while (!stop.stop_requested()) {
      std::chrono::milliseconds next_pause = pause;
      try {
        chore(context);
      } catch (const Stopped&) {
        return;
      } catch (const std::exception& failure) {
        spdlog::error("{} failed, and will be tried again: {}", name, failure.what());
        next_pause = kPauseAfterFailure;
      }
      std::unique_lock lock(mutex);
      sleep.wait_for(lock, stop, next_pause, [] { return false; });
    }
  });
}

// One collection's failure does not keep the others waiting, and being dropped is no failure.
void Background::for_each_collection(const std::function<void(CollectionCore&)>& visit) const {
  std::exception_ptr failure;
  for (const auto& core : collections_()) {
    try {
      visit(*core);
    } catch (const Error&) {
      if (!core->state.dropped()) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Background::rebalance(const QueryContext& context) {
  for (bool more = true; more; context.check()) {
    const Cores cores = collections_();
    std::vector<CollectionState*> states(cores.size());
    std::ranges::transform(cores, states.begin(), [](const auto& core) { return &core->state; });
    more = rebalancer_.step(states);
  }
}

}  // namespace nearjoin::storage
