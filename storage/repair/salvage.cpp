#include "storage/repair/salvage.h"

#include <algorithm>

#include "storage/copy.h"
#include "storage/graph/edges.h"

namespace nearjoin::storage {
namespace {

Version with_all_records_on_disk(Version version) {
  Seq& next_seq = version.counters.next_seq;
  version.disk->scan(record_pages_space(version.owner()), 0, [&](std::uint64_t page, std::string_view bytes) {
    version.records.extend_to(page / kRangePages);
    RecordRange& range = version.records.edit_range(page / kRangePages);
    range.bytes = std::max(range.bytes, bytes.size());
    range.replicated = false;
    next_seq = std::max(next_seq, (page + 1) * kPageRecords);
    return true;
  });
  version.disk->scan(removals_space(version.owner()), 0, [&](Seq last, std::string_view /*row*/) {
    next_seq = std::max(next_seq, last + 1);
    return true;
  });
  return version;
}

void copy_whole_links(const Version& from, Collection& to) {
  from.for_each_batch([&](const FetchedRecords& batch) {
    const SeqLists lists = linked_to(from, batch.seqs(), index::CachePolicy::bulk);
    Strings ends;
    for (std::size_t i = 0; i < lists.size(); ++i) {
      const FetchedRecords others = from.fetch(lists[i], Detail::id, index::CachePolicy::bulk);
      for (const StoredRecord& other : others.records) {
        if (!other.exists()) continue;
        ends.push_back(batch[i].record.id);
        ends.push_back(other.record.id);
      }
    }
    to.link(ends);
  });
}

}  // namespace

void salvage_collection(const Snapshot& from, Collection& to) {
  const auto version = std::make_shared<Version>(with_all_records_on_disk(from.version()));
  version->counters.links = 0;  // so that the copy leaves them to us
  copy_collection(Snapshot(version), to);
  version->counters.links = 1;  // so that they are looked for, whatever the count was
  copy_whole_links(*version, to);
}

}  // namespace nearjoin::storage
