#include "storage/lifecycle/background.h"

#include <spdlog/spdlog.h>

#include <condition_variable>

#include "base/cancellation.h"

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;

constexpr auto kPauseAfterFailure = 5000ms;

}  // namespace

Background::Background(SharedResources& shared, std::function<Cores(Which)> collections,
                       std::function<void()> tend, const RebalancerOptions& rebalancing)
    : shared_(shared), collections_(std::move(collections)), rebalancer_(shared.budget, rebalancing) {
  shared_.disk.start_serving();
  repeat("waking and closing collections", 500ms, std::move(tend));
  repeat("flushing", 50ms,
         [this] { for_each(Which::awake, [](CollectionCore& core) { core.flusher.flush_if_due({}); }); });
  repeat("expiring", 50ms, [this] { expire(); });
  repeat("renewing views of the disk", 500ms, [this] { renew_views(); });
  repeat("compacting", 1s, [this] {
    compact_erased(shared_.disk);
    for_each(shared_.disk.is_full() ? Which::open : Which::awake,
             [](CollectionCore& core) { core.compactor.compact_if_due({}); });
  });
  repeat("rebalancing", rebalancing.every, [this] { rebalance(); });
  repeat("releasing memory", 1s, [&budget = shared.budget] {
    // The kernel slowly makes huge pages whole again, so what is lent must be given back more than once.
    if (budget.lent > 0) return index::release_free_pages(index::PageSize::small);
    // While writes go on and memory is ample, the next flush would only fault the pages in again.
    if (budget.deltas == 0 || budget.is_short()) index::release_free_pages();
  });
  repeat("planning", 100ms,
         [this] { for_each(Which::awake, [](CollectionCore& core) { core.replanner.replan_if_due({}); }); });
  repeat("partitioning", 200ms, [this] {
    for_each(Which::awake, [](CollectionCore& core) { core.repartitioner.repartition_if_due({}); });
  });
}

Background::~Background() {
  for (std::jthread& thread : threads_) thread.request_stop();
  shared_.disk.stop_serving();
  threads_.clear();
}

void Background::repeat(const char* name, std::chrono::milliseconds pause, std::function<void()> chore) {
  threads_.emplace_back([name, pause, chore = std::move(chore)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any sleep;
    const CancellationScope scope(stop);
    while (!stop.stop_requested()) {
      std::chrono::milliseconds next_pause = pause;
      try {
        chore();
      } catch (const Cancelled&) {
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

// One collection's failure does not keep the others waiting, and being dropped is no failure. Nor is a
// failover, which the cluster logs.
void Background::for_each(Which which, const std::function<void(CollectionCore&)>& visit) const {
  std::exception_ptr failure;
  for (const auto& weak : collections_(which)) {
    stop_if_cancelled();
    const auto core = weak.lock();
    try {
      if (core) visit(*core);
    } catch (const Error& error) {
      const bool is_the_clusters =
          error.code() == ErrorCode::unavailable || error.code() == ErrorCode::outcome_unknown;
      if (!core->state.dropped() && !is_the_clusters) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

// The collections take turns, a batch at a time. In a cluster the sequencer deletes, and the others follow.
void Background::expire() {
  const auto is_ours = [&](const CollectionCore& core) {
    if (shared_.log == nullptr) return true;
    const auto version = core.state.current();
    return has_come(version->counters.next_due, shared_.now()) &&
           shared_.log->leads(version->definition->name);
  };
  for (bool more = true; std::exchange(more, false);)
    for_each(Which::awake, [&](CollectionCore& core) { more |= is_ours(core) && core.writes.expire_some(); });
}

void Background::renew_views() {
  shared_.disk.maintain();
  const std::uint64_t before = std::exchange(moment_of_views_, shared_.disk.moment());
  for_each(before == moment_of_views_ ? Which::awake : Which::open,
           [](CollectionCore& core) { core.state.apply(RenewView{}); });
}

void Background::rebalance() {
  if (rebalancer_.is_at_rest() && collections_(Which::awake).empty()) return;
  for (bool more = true; more; stop_if_cancelled()) {
    std::vector<std::weak_ptr<CollectionState>> states;
    for (const auto& weak : collections_(Which::open)) {
      if (const auto core = weak.lock())
        states.emplace_back(std::shared_ptr<CollectionState>(core, &core->state));
    }
    more = rebalancer_.step(states);
  }
}

}  // namespace nearjoin::storage
