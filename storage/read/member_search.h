#pragma once

#include "storage/state/member_lists.h"

namespace nearjoin::storage {

// Searches on this thread, in memory that does not grow with the hits. Of those for which wants(hit) holds, a
// few thousand at a time go to visit(hit, heads, limits), where `heads` has up to `most` records of the hit's
// value. The limits are those of a HitSink, or none once the search has ended.
void search_members(const Version& version, index::ValueSpan queries, index::Distance threshold,
                    std::uint64_t most, const QueryContext& context, const auto& wants, const auto& visit,
                    std::span<index::SearchStats> stats = {}) {
  constexpr std::size_t kHitsAtOnce = 2048;
  constexpr std::uint64_t kLongestHead = 128;
  std::vector<index::Hit> waiting;
  const auto expand = [&](std::span<index::Distance> limits) {
    const ListHeads heads(MemberLists::of_values(version, context), values_hit(waiting),
                          std::clamp<std::uint64_t>(most, 1, kLongestHead));
    for (const index::Hit& hit : waiting) visit(hit, heads, limits);
    waiting.clear();
  };
  version.search(
      queries, threshold, context,
      [&](std::span<const index::Hit> hits, std::span<index::Distance> limits) {
        stop_if_cancelled();
        for (const index::Hit& hit : hits) {
          if (!wants(hit)) continue;
          waiting.push_back(hit);
          if (waiting.size() == kHitsAtOnce) expand(limits);
        }
      },
      stats);
  if (!waiting.empty()) expand({});
}

}  // namespace nearjoin::storage
