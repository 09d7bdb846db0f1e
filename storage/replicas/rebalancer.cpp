#include "storage/replicas/rebalancer.h"

#include <cmath>

#include "base/cancellation.h"
#include "storage/replicas/dynamic_partitions.h"
#include "storage/replicas/replica_policy.h"
#include "storage/state/catalog.h"
#include "storage/state/graph_rows.h"

namespace nearjoin::storage {
namespace {

constexpr std::chrono::duration<double> kHalfLife{1};
constexpr std::chrono::seconds kSaveEvery{5};
constexpr std::uint64_t kStepBytes = 32 << 20;
constexpr std::size_t kRangesAtOnce = 64;

using States = std::span<const std::weak_ptr<CollectionState>>;

// All collections' ranges in one list.
struct Survey {
  explicit Survey(States states) {
    for (std::size_t collection = 0; collection < states.size(); ++collection) {
      const auto state = states[collection].lock();
      if (!state) continue;
      const std::vector<RangeStatus> listed = list_ranges(*versions.emplace_back(state->current()));
      ranges.insert(ranges.end(), listed.begin(), listed.end());
      collections.resize(ranges.size(), collection);
    }
  }

  // They keep the ranges' heat alive, and their replicas too.
  std::vector<std::shared_ptr<const Version>> versions;
  std::vector<RangeStatus> ranges;
  std::vector<std::size_t> collections;
};

// Reads the primaries without holding anything up.
std::vector<Replica> read_replicas(const CollectionState& state, std::span<const RangeStatus> ranges) {
  const auto version = state.current();
  index::MemoryMeter& meter = version->budget->replicas;
  std::vector<Replica> replicas;
  for (const RangeStatus& listed : ranges) {
    Replica& replica = replicas.emplace_back(Replica{listed});
    if (partitions_in(*version, listed.table_id) != nullptr) {
      replica.partition = read_partition(*version, listed.number, &meter);
    } else if (listed.table_id == record_pages_table(version->keyspace())) {
      replica.records = version->records.with_replica(listed.number, *version->disk, meter);
    } else if (const index::Table* table = version->find_table(listed.table_id)) {
      const index::KeyRange& range = table->ranges()[listed.number];
      replica.block = index::Block(table->read_primary(range).run(), table->shape(), range.depth, &meter);
    }
  }
  return replicas;
}

// Calls act(state, ranges) on the chosen ranges, a few of one collection at a time. A collection that is
// closed or dropped meanwhile is no failure.
template <typename Act>
void for_chosen(const Survey& survey, States states, std::span<const std::size_t> chosen, Act act) {
  std::vector<std::vector<RangeStatus>> by_collection(states.size());
  for (const std::size_t i : chosen) by_collection[survey.collections[i]].push_back(survey.ranges[i]);
  for (std::size_t collection = 0; collection < states.size(); ++collection) {
    const std::span<const RangeStatus> ranges = by_collection[collection];
    const auto state = states[collection].lock();
    if (!state) continue;
    try {
      for (std::size_t at = 0; at < ranges.size(); at += kRangesAtOnce) {
        stop_if_cancelled();
        act(*state, ranges.subspan(at, std::min(kRangesAtOnce, ranges.size() - at)));
      }
    } catch (const Error&) {
      if (!state->dropped()) throw;
    }
  }
}

// Adds the policy's moves among those of the ranges that share `room`. Replicas that only old snapshots hold
// are not counted: dropping more would not free them.
template <typename Shares>
void add_moves(std::span<const RangeLoad> all, Shares shares, std::int64_t room, ReplicaMoves& moves) {
  std::vector<RangeLoad> loads;
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!shares(i)) continue;
    loads.push_back(all[i]);
    positions.push_back(i);
    room -= all[i].replicated ? static_cast<std::int64_t>(all[i].bytes) : 0;
  }
  const ReplicaMoves chosen = choose_moves(loads, room, kStepBytes);
  for (const std::size_t i : chosen.drop) moves.drop.push_back(positions[i]);
  for (const std::size_t i : chosen.make) moves.make.push_back(positions[i]);
}

}  // namespace

bool Rebalancer::step(States states) {
  if (options_.replicates && options_.makes_dynamic_partitions) {
    for (const auto& weak : states) {
      if (const auto state = weak.lock()) serve_hotspots(*state->current());
    }
  }
  Survey survey(states);

  // Heat halves each second under load. Light traffic ages it more slowly, and none not at all.
  const auto now = Backlog::Clock::now();
  double reads = 0;
  for (const RangeStatus& range : survey.ranges) reads += range.heat->new_reads();
  const double halvings = std::min((now - std::exchange(last_step_, now)) / kHalfLife,
                                   reads / static_cast<double>(survey.ranges.size() + 1));
  const auto factor = static_cast<float>(std::exp2(-halvings));
  std::vector<RangeLoad> loads;
  loads.reserve(survey.ranges.size());
  for (const RangeStatus& range : survey.ranges) {
    range.heat->decay(factor);
    loads.push_back({range.bytes, range.heat->value(), range.replicated});
  }

  survey.versions.clear();
  const auto is_apart = [&](std::size_t i) {
    return options_.partition_memory && survey.ranges[i].is_partition;
  };
  const auto apart = static_cast<std::int64_t>(options_.partition_memory.value_or(0));
  ReplicaMoves moves;
  add_moves(loads, std::not_fn(is_apart), budget_.room_for_replicas() - apart, moves);
  add_moves(loads, is_apart, apart, moves);
  for_chosen(survey, states, moves.drop, [](CollectionState& state, std::span<const RangeStatus> ranges) {
    state.apply(DropReplicas{ranges});
  });
  std::uint64_t made = 0;
  for_chosen(survey, states, moves.make, [&](CollectionState& state, std::span<const RangeStatus> ranges) {
    // Readers may still hold what was dropped.
    if (budget_.replicas + budget_.lent < budget_.overdraft_limit())
      state.apply(AddReplicas{read_replicas(state, ranges), made});
  });

  is_busy_ = reads > 0 || made > 0 || !moves.drop.empty();
  has_unsaved_heat_ |= reads > 0;
  if (has_unsaved_heat_ && now - last_saved_ >= kSaveEvery) {
    last_saved_ = now;
    has_unsaved_heat_ = false;
    try {
      for (const auto& weak : states) {
        stop_if_cancelled();
        const auto state = weak.lock();
        if (state && !state->dropped()) save_heat(*state->current(), state->shared().disk);
      }
    } catch (const Error& failure) {
      if (failure.code() != ErrorCode::disk_full) throw;  // which is no reason to stop rebalancing
    }
  }
  return made > kStepBytes / 2;
}

}  // namespace nearjoin::storage
