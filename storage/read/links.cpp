

#include "storage/read/edges.h"
#include "storage/read/match_reader.h"
#include "storage/read/queries.h"

namespace nearjoin::storage {

void read_links(const Version& version, const LinkSink& sink, const QueryContext& context) {
  if (version.counters.links == 0) return;
  version.for_each_batch([&](const FetchedRecords& batch) {
    context.check();
    const std::vector<Seq> seqs = batch.seqs();
    const NeighbourLists lists = linked_to(version, seqs, kBulk);
    std::vector<index::Hit> older;
    for (std::uint32_t i = 0; i < seqs.size(); ++i) {
      for (const index::Vertex other : lists[i]) {
        if (other < seqs[i]) older.push_back({.ref = other, .query = i});
      }
    }
    MatchReader reader(version, older, Detail::id, kBulk);
    for (const index::Hit& link : older) sink(reader.next().record.id, batch[link.query].record.id);
  });
}

}  // namespace nearjoin::storage
