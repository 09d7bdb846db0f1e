#include "storage/upkeep/rebalancer.h"

#include <cmath>

#include "storage/upkeep/replica_policy.h"
#include "storage/upkeep/replicas.h"

namespace nearjoin {
namespace {

constexpr std::chrono::duration<double> kHalfLife{1};
constexpr std::chrono::seconds kSaveEvery{5};
constexpr std::uint64_t kStepBytes = 32 << 20;
constexpr std::size_t kRangesAtOnce = 64;
constexpr std::uint64_t kBytesToListARange = 320;

// All collections' ranges in one list.
struct Survey {
  explicit Survey(std::span<State* const> states) {
    for (std::size_t owner = 0; owner < states.size(); ++owner) {
      const std::vector<RangeStatus> listed = list_ranges(*versions.emplace_back(states[owner]->current()));
      ranges.insert(ranges.end(), listed.begin(), listed.end());
      owners.resize(ranges.size(), owner);
    }
  }

  std::vector<std::shared_ptr<const Version>>
      versions;  // keep the ranges' heat alive, and their replicas too
  std::vector<RangeStatus> ranges;
  std::vector<std::size_t> owners;
};

// Calls act(state, ranges) on the chosen ranges, a few of one collection at a time. A collection that is
// dropped meanwhile is no failure.
template <typename Act>
void for_chosen(const Survey& survey, std::span<State* const> states, std::span<const std::size_t> chosen,
                Act act) {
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

}  // namespace

bool Rebalancer::step(std::span<State* const> states) {
  Survey survey(states);
  budget_.range_tables = survey.ranges.size() * kBytesToListARange;

  // Heat halves each second under load. Light traffic ages it more slowly, and none not at all.
  const auto now = State::Clock::now();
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

  has_unsaved_heat_ |= reads > 0;
  if (has_unsaved_heat_ && now - last_saved_ >= kSaveEvery) {
    last_saved_ = now;
    has_unsaved_heat_ = false;
    for (State* state : states) save_heat(*state);
  }

  survey.versions.clear();
  // Replicas that only old snapshots hold are not counted here: dropping more would not free them.
  auto room = static_cast<std::int64_t>(budget_.replica_limit - budget_.range_tables);
  for (const RangeLoad& load : loads) room -= load.replicated ? static_cast<std::int64_t>(load.bytes) : 0;
  const ReplicaMoves moves = choose_moves(loads, room, kStepBytes);
  for_chosen(survey, states, moves.drop, drop_replicas);
  std::uint64_t made = 0;
  for_chosen(survey, states, moves.make, [&](State& state, std::span<const RangeStatus> ranges) {
    // Readers may still hold what was dropped.
    if (budget_.replicas < budget_.replica_limit + budget_.replica_limit / 8)
      made += make_replicas(state, ranges);
  });
  return made > kStepBytes / 2;
}

}  // namespace nearjoin
