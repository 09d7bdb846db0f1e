#include "storage/read/edges.h"

#include <algorithm>

#include "storage/state/member_lists.h"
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
                            const QueryContext& context,
                            const std::function<void(std::uint64_t)>& take_memory) {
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
  const ListHeads heads(MemberLists::of_values(version, context), values_hit(kept), 16);
  std::vector<std::uint64_t> sizes(values.size());
  for (const index::Hit& hit : kept) sizes[hit.query] += heads.size(hit.ref);
  NeighbourLists lists(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t size = std::min(sizes[i], most + 1);
    if (take_memory) take_memory(size * sizeof(index::Vertex));
    lists[i].reserve(size);
  }
  for (const index::Hit& hit : kept) {
    std::vector<index::Vertex>& list = lists[hit.query];
    if (list.size() > most) continue;
    heads.for_each(hit.ref, {}, [&](Seq seq) {
      list.push_back(seq);
      return list.size() <= most;
    });
  }
  for (std::vector<index::Vertex>& list : lists) std::ranges::sort(list);
  return lists;
}

}  // namespace nearjoin::storage
