#include "base/cancellation.h"
#include "base/smallest.h"
#include "storage/read/match_reader.h"
#include "storage/read/snapshot.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {

// The links of a batch of records may be too many to hold, so each pass finds the next page of them.
void Snapshot::links(const LinkSink& sink, const QueryContext& context) const {
  if (version_->counters.links == 0) return;
  using Place = std::pair<std::uint32_t, Seq>;  // the newer end's position in the batch, and the older end
  const MemoryLease lease = MemoryLease::for_rows(version_->budget->work, version_->counters.links);
  version_->for_each_batch([&](const FetchedRecords& batch) {
    const std::vector<Seq> seqs = batch.seqs();
    for (std::optional<Place> first = Place(); first;) {
      context.check();
      stop_if_cancelled();
      Smallest<Place> page(lease.most_hits() / 2);
      find_seqs(version_->secondaries[kLinks], kBulk, std::span(seqs).subspan(first->first),
                [&](std::size_t i, Seq other) {
                  const Place place(first->first + i, other);
                  if (other < seqs[place.first] && place >= *first) page.offer(place);
                });
      page.sort();
      std::vector<index::Hit> older;
      for (const auto& [newer, other] : page.items()) older.push_back({.ref = other, .query = newer});
      MatchReader reader(*version_, older, Detail::id, kBulk);
      for (const index::Hit& link : older) sink(reader.next().record.id, batch[link.query].record.id);
      first = page.bound();
    }
  });
}

}  // namespace nearjoin::storage
