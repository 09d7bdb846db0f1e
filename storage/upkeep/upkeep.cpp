#include "storage/upkeep/upkeep.h"

#include "storage/catalog.h"
#include "storage/ranges.h"
#include "storage/upkeep/flush.h"
#include "storage/upkeep/repartition.h"
#include "storage/upkeep/replan.h"

namespace nearjoin {
namespace {

using namespace std::chrono_literals;

// Lookups are fastest without deltas, so a pause in the writes is used to flush.
constexpr auto kIdleBeforeFlush = 300ms;
constexpr std::uint64_t kMostJournalCommits = 4096;  // each takes a moment to replay

constexpr auto kQuietBeforeCompaction = 3s;
constexpr std::uint64_t kLeastWorthCompacting = 1 << 20;

std::uint64_t stored_bytes(const Version& version) {
  std::uint64_t bytes = 0;
  for (const RangeStatus& range : list_ranges(version)) bytes += range.bytes;
  return bytes;
}

bool is_idle(const CollectionState& state) {
  return CollectionState::Clock::now() - state.last_commit.load() >= kIdleBeforeFlush;
}

// A trickle of writes counts as quiet, or it would hold space back for ever.
bool has_been_quiet(CollectionState& state) {
  const auto now = CollectionState::Clock::now();
  const std::uint64_t written = state.uncompacted;
  if (written < state.uncompacted_when_busy ||
      written - state.uncompacted_when_busy >= kLeastWorthCompacting) {
    state.uncompacted_when_busy = written;
    state.last_busy = now;
  }
  return now - state.last_busy >= kQuietBeforeCompaction;
}

}  // namespace

Upkeep::Upkeep(SharedResources& shared, ListCollections collections, const RebalancerOptions& rebalancing)
    : shared_(shared), collections_(std::move(collections)), rebalancer_(shared.budget, rebalancing) {
  threads_.emplace_back("flushing", 50ms, [this](const Interrupt&) { flush_due(); });
  threads_.emplace_back("renewing views of the disk", 500ms, [this](const Interrupt&) { renew_views(); });
  threads_.emplace_back("compacting", 1s, [this](const Interrupt& interrupt) { compact_due(interrupt); });
  threads_.emplace_back("rebalancing", rebalancing.every,
                        [this](const Interrupt& interrupt) { rebalance(interrupt); });
  threads_.emplace_back("releasing memory", 1s, [&budget = shared.budget](const Interrupt&) {
    // While writes go on and memory is ample, the next flush would only fault the pages in again.
    if (budget.deltas == 0 || budget.is_short()) release_free_pages();
  });
  threads_.emplace_back("planning", 100ms, [this](const Interrupt& interrupt) {
    for_each_state([&](CollectionState& state) { replan(state, interrupt); });
  });
  threads_.emplace_back("partitioning", 200ms, [this](const Interrupt& interrupt) {
    for_each_state([&](CollectionState& state) { repartition_if_due(state, interrupt); });
  });
}

Upkeep::~Upkeep() {
  for (Periodic& thread : threads_) thread.ask_to_stop();
  shared_.disk.stop_compacting();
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
  shared_.disk.recover();
  // RocksDB keeps whatever any view can see, in every collection, so idle ones must move theirs on.
  for_each_state([](CollectionState& state) { state.update(Sync::no, [](Version&, Batch&) {}); });
}

void Upkeep::compact_due(const Interrupt& interrupt) const {
  for (std::vector<Owner> erased = shared_.take_erased(); !erased.empty(); erased.pop_back()) {
    try {
      shared_.disk.compact(erased.back());
    } catch (const Error&) {
      for (const Owner owner : erased) shared_.note_erased(owner);
      throw;
    }
  }
  for_each_state([&](CollectionState& state) {
    interrupt();
    if (!has_been_quiet(state) || state.uncompacted < kLeastWorthCompacting ||
        state.uncompacted < stored_bytes(*state.current()) / 2) {
      return;
    }
    if (state.unflushed() > 0) flush(state);
    const std::uint64_t written = state.uncompacted;
    const auto definition = state.current()->definition;
    shared_.disk.compact(definition->owner);
    shared_.disk.compact(definition->index_owner);
    interrupt();  // a stop cuts a compaction short
    state.update(Sync::no, [&](Version& next, Batch& batch) {
      save_uncompacted(next.owner(), state.uncompacted -= written, batch);
    });
  });
}

void Upkeep::rebalance(const Interrupt& interrupt) {
  for (bool more = true; more; interrupt()) {
    const auto collections = collections_();
    std::vector<CollectionState*> states;
    states.reserve(collections.size());
    for (const auto& collection : collections) states.push_back(&collection->state());
    more = rebalancer_.step(states);
  }
}

}  // namespace nearjoin
