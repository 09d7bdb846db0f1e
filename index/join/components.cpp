#include "index/join/components.h"

#include <bit>
#include <cstring>

#include "base/cancellation.h"
#include "index/join/self_join.h"

namespace nearjoin::index {
namespace {

// So many comparisons cost less than planning and running a join.
constexpr std::size_t kComparisonsForAValue = 16;
constexpr std::size_t kComparisonsAlwaysMade = 1 << 15;

constexpr std::uint64_t kMostJoinMemory = 32 << 20;

Distance hamming_distance(std::string_view one, std::string_view other) {
  std::uint32_t distance = 0;
  for (std::size_t at = 0; at < one.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t ours = 0;
    std::uint64_t theirs = 0;
    std::memcpy(&ours, &one[at], sizeof ours);
    std::memcpy(&theirs, &other[at], sizeof theirs);
    distance += std::popcount(ours ^ theirs);
  }
  return {distance};
}

}  // namespace

ComponentFinder::ComponentFinder(const Settings& settings)
    : settings_(settings),
      verifier_(settings.metric->has_codes() ? nullptr : settings.metric->verifier(settings)) {}

// Each value that is reached is compared with those that are not yet, so a clique takes one round.
bool ComponentFinder::by_comparing(ValueSpan values, UnionFind& components) {
  std::vector<std::uint32_t> unreached(values.size());
  std::iota(unreached.begin(), unreached.end(), 0);
  std::vector<std::uint32_t> frontier;
  std::size_t comparisons = 0;
  while (!unreached.empty()) {
    std::vector<std::uint32_t>& source = frontier.empty() ? unreached : frontier;
    const std::uint32_t from = source.back();
    source.pop_back();
    comparisons += unreached.size();
    if (comparisons > kComparisonsAlwaysMade + kComparisonsForAValue * values.size()) return false;

    if (verifier_) verifier_->set_query(values[from]);
    std::erase_if(unreached, [&](std::uint32_t to) {
      stop_if_cancelled();
      const bool is_near = verifier_ ? verifier_->distance(values[to], settings_.threshold).has_value()
                                     : hamming_distance(values[from], values[to]) <= settings_.threshold;
      if (!is_near) return false;
      components.unite(from, to);
      frontier.push_back(to);
      return true;
    });
  }
  return true;
}

void ComponentFinder::by_joining(ValueSpan values, UnionFind& components) const {
  Settings fastest = settings_;
  fastest.algorithm = kAutomatic;
  fastest.reducers = 1;
  const JoinSink unite = [&](std::span<const Hit> pairs) {
    for (const Hit& pair : pairs) components.unite(pair.query, pair.ref);
  };
  self_join(fastest, values, {}, unite, kMostJoinMemory);
}

std::uint64_t ComponentFinder::memory_to_join(std::uint64_t values, std::uint64_t bytes) const {
  constexpr std::uint64_t kValueBytes = 100;
  const std::uint64_t sweeps = settings_.metric->has_codes() ? (1 + tables_at_once()) * bytes : 0;
  return values * kValueBytes + sweeps +
         std::min(memory_to_self_join(settings_, values, bytes), kMostJoinMemory);
}

}  // namespace nearjoin::index
