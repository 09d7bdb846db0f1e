#include "storage/copy.h"

#include "storage/catalog.h"
#include "storage/collection_state.h"
#include "storage/read/sample.h"

namespace nearjoin {
namespace {

constexpr std::size_t kLinksAtOnce = 1 << 14;

// Each row's line is its seq.
RowSet rows_of(const Version& version) {
  RowSet set{.count = version.counters.records};
  add_stored_sample(version, kSampleSize, set.sample);
  set.read = [&version](std::size_t batch_rows, const std::function<void(const Rows&)>& visit) {
    const auto as_rows = [&](const FetchedRecords& batch) {
      Rows rows;
      for (const auto& [record, seq, node] : batch.records) {
        rows.lines.push_back(seq);
        rows.ids.push_back(record.id);
        rows.values.push_back(record.value);
        rows.originals.push_back(record.original);
        rows.metas.push_back(record.meta);
        rows.sources.push_back({});
      }
      visit(rows);
    };
    version.for_each_batch(as_rows, batch_rows);
  };
  return set;
}

void copy_links(const Snapshot& from, Collection& to) {
  Strings ends;
  from.links(
      [&](std::string_view older, std::string_view newer) {
        ends.push_back(older);
        ends.push_back(newer);
        if (ends.size() == 2 * kLinksAtOnce) to.link(std::exchange(ends, {}));
      },
      [] {});
  to.link(ends);
}

// With the seqs and the uid, this keeps followers' cursors valid. Its last write syncs all before it.
void copy_feed(const Version& from, CollectionState& to) {
  from.disk->scan(removals_space(from.owner()), 0, [&](Seq last, std::string_view row) {
    to.update(Sync::no,
              [&](Version& next, Batch& batch) { batch.put(removals_space(next.owner()), last, row); });
    return true;
  });
  to.update(Sync::yes, [&](Version& next, Batch& batch) {
    // After lost writes, the counters may be older than the records.
    next.counters.next_seq = std::max(next.counters.next_seq, from.counters.next_seq);
    for (const auto kept : {&Counters::assigned_ids, &Counters::removals, &Counters::feed_start})
      next.counters.*kept = from.counters.*kept;
    save_counters(next.owner(), next.counters, batch);
    redefine(next, batch, [&](Definition& definition) { definition.uid = from.definition->uid; });
  });
}

}  // namespace

void copy_collection(const Snapshot& from, Collection& to) {
  to.store(rows_of(from.version()), {.report = Report::none, .lines_are_seqs = true}, {}, [] {});
  copy_links(from, to);
  copy_feed(from.version(), to.state());
}

}  // namespace nearjoin
