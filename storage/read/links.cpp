// Snapshot's links.

#include "storage/graph/edges.h"
#include "storage/read/match_reader.h"
#include "storage/snapshot.h"

namespace nearjoin::storage {

void Snapshot::links(const LinkSink& sink, const QueryContext& context) const {
  if (link_count() == 0) return;
  version_->for_each_batch([&](const FetchedRecords& batch) {
    context.check();
    const std::vector<Seq> seqs = batch.seqs();
    const SeqLists lists = linked_to(*version_, seqs, index::CachePolicy::bulk);
    std::vector<index::Hit> older;
    for (std::uint32_t i = 0; i < seqs.size(); ++i) {
      for (const Seq other : lists[i]) {
        if (other < seqs[i]) older.push_back({.ref = other, .query = i});
      }
    }
    MatchReader reader(*version_, older, Detail::id, index::CachePolicy::bulk);
    for (const index::Hit& link : older) sink(reader.next().record.id, batch[link.query].record.id);
  });
}

}  // namespace nearjoin::storage
