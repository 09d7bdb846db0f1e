#include "storage/read/edges.h"
#include "storage/read/match_reader.h"
#include "storage/read/snapshot.h"

namespace nearjoin::storage {

void Snapshot::links(const LinkSink& sink, const QueryContext& context) const {
  if (version_->counters.links == 0) return;
  version_->for_each_batch([&](const FetchedRecords& batch) {
    context.check();
    const std::vector<Seq> seqs = batch.seqs();
    const NeighbourLists lists = linked_to(*version_, seqs, kBulk);
    std::vector<index::Hit> older;
    for (std::uint32_t i = 0; i < seqs.size(); ++i) {
      for (const index::Vertex other : lists[i]) {
        if (other < seqs[i]) older.push_back({.ref = other, .query = i});
      }
    }
    MatchReader reader(*version_, older, Detail::id, kBulk);
    for (const index::Hit& link : older) sink(reader.next().record.id, batch[link.query].record.id);
  });
}

}  // namespace nearjoin::storage
