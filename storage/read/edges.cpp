#include "storage/read/edges.h"

#include <algorithm>

#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {

NeighbourLists linked_to(const Version& version, std::span<const Seq> seqs, const QueryContext& context) {
  NeighbourLists lists(seqs.size());
  if (version.counters.links == 0) return lists;
  find_seqs(version.secondaries[kLinks], context, seqs,
            [&](std::size_t i, Seq other) { lists[i].push_back(other); });
  for (std::vector<index::Vertex>& list : lists) std::ranges::sort(list);
  return lists;
}

NeighbourLists records_near(const Version& version, index::ValueSpan values, std::size_t most,
                            const QueryContext& context) {
  std::vector<index::Hit> kept;
  std::vector<std::size_t> counts(values.size());
  version.search(values, version.settings().threshold, context,
                 [&](std::span<const index::Hit> hits, std::span<index::Distance> limits) {
                   for (const index::Hit& hit : hits) {
                     if (counts[hit.query]++ <= most) {
                       kept.push_back(hit);
                     } else {
                       limits[hit.query] = {};
                     }
                   }
                 });
  ValueMembers members(version, context);
  members.load(kept);
  NeighbourLists lists(values.size());
  for (const index::Hit& hit : kept) {
    std::vector<index::Vertex>& list = lists[hit.query];
    const Seq value_id(hit.ref);
    for (const Seq seq : members.of(value_id)) {
      if (list.size() > most) break;
      list.push_back(seq);
    }
  }
  for (std::vector<index::Vertex>& list : lists) std::ranges::sort(list);
  return lists;
}

}  // namespace nearjoin::storage
