#include "storage/graph/edges.h"

#include <algorithm>

#include "storage/directories.h"

namespace nearjoin::storage {

SeqLists linked_to(const Version& version, std::span<const Seq> seqs, index::CachePolicy cache) {
  SeqLists lists(seqs.size());
  if (version.counters.links == 0) return lists;
  find_numbers(version.directories[kLinks], version.reading(cache), seqs,
               [&](std::size_t i, const std::uint64_t* /*words*/, Seq other) { lists[i].push_back(other); });
  for (std::vector<Seq>& list : lists) std::ranges::sort(list);
  return lists;
}

SeqLists records_near(const Version& version, index::ValueSpan values, std::size_t most,
                      index::CachePolicy cache) {
  std::vector<index::Hit> kept;
  std::vector<std::size_t> counts(values.size());
  version.index.search(version.lookup_of(values, version.settings().threshold, cache), version.reading(cache),
                       [&](std::span<const index::Hit> hits, std::span<index::Distance> limits) {
                         for (const index::Hit& hit : hits) {
                           if (counts[hit.query]++ <= most) {
                             kept.push_back(hit);
                           } else {
                             limits[hit.query] = {};
                           }
                         }
                       });
  NodeMembers members(version, cache);
  members.load(kept);
  SeqLists lists(values.size());
  for (const index::Hit& hit : kept) {
    std::vector<Seq>& list = lists[hit.query];
    for (const Seq seq : members.of(hit.ref)) {
      if (list.size() > most) break;
      list.push_back(seq);
    }
  }
  for (std::vector<Seq>& list : lists) std::ranges::sort(list);
  return lists;
}

}  // namespace nearjoin::storage
