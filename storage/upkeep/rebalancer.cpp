#include "storage/upkeep/rebalancer.h"

#include <cmath>

#include "storage/graph/partitions.h"
#include "storage/saved_heat.h"
#include "storage/upkeep/dynamic_partitions.h"
#include "storage/upkeep/replica_policy.h"
#include "storage/upkeep/replicas.h"

namespace nearjoin::storage {
namespace {

constexpr std::chrono::duration<double> kHalfLife{1};
constexpr std::chrono::seconds kSaveEvery{5};
constexpr std::uint64_t kStepBytes = 32 << 20;
constexpr std::size_t kRangesAtOnce = 64;
constexpr std::uint64_t kBytesToListARange = 320;

// All collections' ranges in one list.
struct Survey {
  explicit Survey(std::span<CollectionState* const> states) {
    for (std::size_t owner = 0; owner < states.size(); ++owner) {
      const std::vector<RangeStatus> listed = list_ranges(*versions.emplace_back(states[owner]->current()));
      ranges.insert(ranges.end(), listed.begin(), listed.end());
      owners.resize(ranges.size(), owner);
    }
  }

  // They keep the ranges' heat alive, and their replicas too.
  std::vector<std::shared_ptr<const Version>> versions;
  std::vector<RangeStatus> ranges;
  std::vector<std::size_t> owners;
};

// Calls act(state, ranges) on the chosen ranges, a few of one collection at a time. A collection that is
// dropped meanwhile is no failure.
template <typename Act>
void for_chosen(const Survey& survey, std::span<CollectionState* const> states,
                std::span<const std::size_t> chosen, Act act) {
  std::vector<std::vector<RangeStatus>> by_owner(states.size());
  for (const std::size_t i : chosen) by_owner[survey.owners[i]].push_back(survey.ranges[i]);
  for (std::size_t owner = 0; owner < states.size(); ++owner) {
    const std::span<const RangeStatus> ranges = by_owner[owner];
    try {
      for (std::size_t at = 0; at < ranges.size(); at += kRangesAtOnce) {
        act(*states[owner], ranges.subspan(at, std::min(kRangesAtOnce, ranges.size() - at)));
      }
    } catch (const Error&) {
      if (!states[owner]->dropped()) throw;
    }
  }
}

// Adds the policy's moves among those of the ranges that share `limit`. Replicas that only old snapshots hold
// are not counted: dropping more would not free them.
template <typename Shares>
void add_moves(std::span<const RangeLoad> all, Shares shares, std::uint64_t limit, ReplicaMoves& moves) {
  std::vector<RangeLoad> loads;
  std::vector<std::size_t> positions;
  auto room = static_cast<std::int64_t>(limit);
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

bool Rebalancer::step(std::span<CollectionState* const> states) {
  if (options_.replicates && options_.makes_dynamic_partitions) {
    for (const CollectionState* state : states) serve_hotspots(*state->current());
  }
  Survey survey(states);
  std::uint64_t table_bytes = survey.ranges.size() * kBytesToListARange;
  for (const auto& version : survey.versions) {
    table_bytes += version->records.ranges().size() * sizeof(RecordRange);  // emptied ones too
    table_bytes += version->partitions ? version->partitions->table_bytes() : 0;
  }
  budget_.range_tables = table_bytes;

  // Heat halves each second under load. Light traffic ages it more slowly, and none not at all.
  const auto now = CollectionState::Clock::now();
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
  const std::uint64_t apart = options_.partition_memory.value_or(0);
  ReplicaMoves moves;
  add_moves(loads, std::not_fn(is_apart), budget_.replica_limit - table_bytes - apart, moves);
  add_moves(loads, is_apart, apart, moves);
  for_chosen(survey, states, moves.drop, drop_replicas);
  std::uint64_t made = 0;
  for_chosen(survey, states, moves.make, [&](CollectionState& state, std::span<const RangeStatus> ranges) {
    // Readers may still hold what was dropped.
    if (budget_.replicas < budget_.overdraft_limit()) made += make_replicas(state, ranges);
  });

  has_unsaved_heat_ |= reads > 0;
  if (has_unsaved_heat_ && now - last_saved_ >= kSaveEvery) {
    last_saved_ = now;
    has_unsaved_heat_ = false;
    try {
      for (CollectionState* state : states) save_heat(*state);
    } catch (const Error& failure) {
      if (failure.code() != ErrorCode::disk_full) throw;  // which is no reason to stop rebalancing
    }
  }
  return made > kStepBytes / 2;
}

}  // namespace nearjoin::storage
