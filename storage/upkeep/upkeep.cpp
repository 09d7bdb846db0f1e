#include "storage/upkeep/upkeep.h"

#include "storage/upkeep/compaction.h"
#include "storage/upkeep/flush.h"
#include "storage/upkeep/repartition.h"
#include "storage/upkeep/replan.h"

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;

// Lookups are fastest without deltas, so a pause in the writes is used to flush.
constexpr auto kIdleBeforeFlush = 300ms;
constexpr std::uint64_t kMostJournalCommits = 4096;  // each takes a moment to replay

bool is_idle(const CollectionState& state) {
  return CollectionState::Clock::now() - state.last_commit.load() >= kIdleBeforeFlush;
}

}  // namespace

Upkeep::Upkeep(SharedResources& shared, ListCollections collections, const RebalancerOptions& rebalancing)
    : shared_(shared), collections_(std::move(collections)), rebalancer_(shared.budget, rebalancing) {
  shared_.disk.start_serving();
  threads_.emplace_back("flushing", 50ms, [this](const QueryContext&) { flush_due(); });
  threads_.emplace_back("renewing views of the disk", 500ms, [this](const QueryContext&) { renew_views(); });
  threads_.emplace_back("compacting", 1s, [this](const QueryContext& context) { compact_due(context); });
  threads_.emplace_back("rebalancing", rebalancing.every,
                        [this](const QueryContext& context) { rebalance(context); });
  threads_.emplace_back("releasing memory", 1s, [&budget = shared.budget](const QueryContext&) {
    // While writes go on and memory is ample, the next flush would only fault the pages in again.
    if (budget.deltas == 0 || budget.is_short()) index::release_free_pages();
  });
  threads_.emplace_back("planning", 100ms, [this](const QueryContext& context) {
    for_each_state([&](CollectionState& state) { replan(state, context); });
  });
  threads_.emplace_back("partitioning", 200ms, [this](const QueryContext& context) {
    for_each_state([&](CollectionState& state) { repartition_if_due(state, context); });
  });
}

Upkeep::~Upkeep() {
  for (Periodic& thread : threads_) thread.ask_to_stop();
  shared_.disk.stop_serving();
  threads_.clear();
}

// One collection's failure does not keep the others waiting, and being dropped is none.
void Upkeep::for_each_state(const std::function<void(CollectionState&)>& visit) const {
  std::exception_ptr failure;
  for (const auto& collection : collections_()) {
    try {
      visit(collection->state());
    } catch (const Error&) {
      if (!collection->state().dropped()) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Upkeep::flush_due() const {
  for_each_state([&](CollectionState& state) {
    if (state.unflushed() == 0) return;
    if (is_idle(state) || shared_.budget.deltas > shared_.budget.delta_limit / 2 ||
        state.current()->counters.commits - state.journal_start > kMostJournalCommits) {
      flush(state);
    }
  });
}

void Upkeep::renew_views() const {
  shared_.disk.maintain();
  // RocksDB keeps whatever any view can see, in every collection, so idle ones must move theirs on.
  for_each_state([](CollectionState& state) { state.update(Sync::no, [](Version&, Batch&) {}); });
}

void Upkeep::compact_due(const QueryContext& context) const {
  compact_erased(shared_);
  for_each_state([&](CollectionState& state) {
    context.check();
    compact_if_due(state, context);
  });
}

void Upkeep::rebalance(const QueryContext& context) {
  for (bool more = true; more; context.check()) {
    const auto collections = collections_();
    std::vector<CollectionState*> states;
    states.reserve(collections.size());
    for (const auto& collection : collections) states.push_back(&collection->state());
    more = rebalancer_.step(states);
  }
}

}  // namespace nearjoin::storage
