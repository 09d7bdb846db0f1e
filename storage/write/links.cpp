#include "storage/write/links.h"

#include <algorithm>

#include "base/distinct.h"
#include "base/hashing.h"
#include "storage/directories.h"
#include "storage/graph/edges.h"

namespace nearjoin::storage {
namespace {

// Each id's seq. An unknown id becomes a record without a value if `creates`, and is kNoSeq otherwise.
std::vector<Seq> seqs_of(const Distinct& ids, const FetchedRecords& found, bool creates,
                         CommitChanges& changes) {
  std::vector<Seq> seqs(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    seqs[i] = found[i].seq;
    if (found[i].exists() || !creates) continue;
    seqs[i] = changes.counters.next_seq++;
    ++changes.counters.records;
    changes.records.push_back({{ids.strings()[i]}, seqs[i], seqs[i]});
    changes.directories[kIds].put(hash_bytes(ids.strings()[i]), seqs[i]);
  }
  return seqs;
}

// Looks from the newer end, which tends to have fewer links. Its result is sorted.
std::vector<Link> stored_among(const Version& version, std::span<const Link> links,
                               index::CachePolicy cache) {
  std::vector<Seq> newer;
  for (const Link& link : links) {
    if (link.newer < version.counters.next_seq) newer.push_back(link.newer);
  }
  std::ranges::sort(newer);
  newer.erase(std::unique(newer.begin(), newer.end()), newer.end());
  return links_of(version, newer, cache);
}

}  // namespace

std::vector<Link> links_of(const Version& version, std::span<const Seq> seqs, index::CachePolicy cache) {
  std::vector<Link> links;
  const SeqLists lists = linked_to(version, seqs, cache);
  for (std::size_t i = 0; i < seqs.size(); ++i) {
    for (const Seq other : lists[i]) links.push_back(Link::between(seqs[i], other));
  }
  std::ranges::sort(links);
  links.erase(std::unique(links.begin(), links.end()), links.end());
  return links;
}

void add_links(std::span<const Link> links, CommitChanges& changes) {
  for (const auto [older, newer] : links) {
    changes.directories[kLinks].put(scatter(older), newer);
    changes.directories[kLinks].put(scatter(newer), older);
    changes.with_other_neighbours.insert(changes.with_other_neighbours.end(), {older, newer});
  }
  changes.counters.links += links.size();
}

void cut_links(std::span<const Link> links, CommitChanges& changes) {
  for (const auto [older, newer] : links) {
    changes.directories[kLinks].erase(scatter(older), newer);
    changes.directories[kLinks].erase(scatter(newer), older);
    changes.with_other_neighbours.insert(changes.with_other_neighbours.end(), {older, newer});
  }
  changes.counters.links -= links.size();
}

index::PacedBatches::Done commit_links(CollectionState& state, std::span<const Operation> operations,
                                       std::size_t most_hits, Sync sync) {
  const auto version = state.current();
  require_seqs(version->counters, 2 * operations.size());
  const bool adds = operations.front().action == Action::link;
  const index::CachePolicy cache = operations.front().request->cache;
  Distinct ids(2 * operations.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  for (const Operation& operation : operations) {
    const std::uint32_t one = ids.number(operation.record.id);
    ends.emplace_back(one, ids.number(operation.other_id));
  }
  const FetchedRecords found = find_by_id(*version, ids.strings(), cache, bytes_for_hits(most_hits));
  CommitChanges changes(*version);
  const std::vector<Seq> seqs = seqs_of(ids, found, adds, changes);

  std::vector<Link> asked(ends.size());
  std::ranges::transform(ends, asked.begin(),
                         [&](auto end) { return Link::between(seqs[end.first], seqs[end.second]); });
  const std::vector<Link> stored = stored_among(*version, asked, cache);
  std::vector<Link> changed;
  std::vector<WriteRequest*> served;
  boost::unordered_flat_set<std::pair<Seq, Seq>> seen;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (std::ranges::binary_search(stored, asked[i]) == adds) continue;
    if (!seen.emplace(asked[i].older, asked[i].newer).second) continue;
    changed.push_back(asked[i]);
    served.push_back(operations[i].request);
  }

  if (!changed.empty()) {
    GroupEditor groups(*version, cache, changes.directories, changes.counters);
    if (adds) {
      add_links(changed, changes);
      groups.join({}, changed);
    } else {
      cut_links(changed, changes);
      groups.remove({}, {}, changed);
    }
    publish(state, changes, sync);
  }
  for (WriteRequest* request : served) ++request->changed;
  return {operations.size(), std::max(stored.size(), found.disk_bytes / kHitBytes)};
}

}  // namespace nearjoin::storage
