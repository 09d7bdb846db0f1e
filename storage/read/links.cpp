// Snapshot's links.

#include "storage/graph/edges.h"
#include "storage/read/answers.h"
#include "storage/snapshot.h"

namespace nearjoin {

void Snapshot::links(const LinkSink& sink, const Interrupt& interrupt) const {
  for (Seq next = 0; link_count() > 0;) {
    interrupt();
    const FetchedRecords batch = version_->records.read_from(next, kRangeRecords, *version_->disk);
    if (batch.records.empty()) return;
    std::vector<Seq> seqs(batch.records.size());
    std::ranges::transform(batch.records, seqs.begin(), &StoredRecord::seq);
    const SeqLists lists = linked_to(*version_, seqs, Traffic::bulk);
    std::vector<Hit> older;
    for (std::uint32_t i = 0; i < seqs.size(); ++i) {
      for (const Seq other : lists[i]) {
        if (other < seqs[i]) older.push_back({.ref = other, .query = i});
      }
    }
    MatchReader reader(*version_, older, Detail::id, Traffic::bulk);
    for (const Hit& link : older) sink(reader.next(1)[0].record.id, batch[link.query].record.id);
    next = seqs.back() + 1;
  }
}

}  // namespace nearjoin
