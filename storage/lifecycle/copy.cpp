#include "storage/lifecycle/copy.h"

#include <spdlog/spdlog.h>

#include "base/text.h"
#include "storage/read/sample.h"
#include "storage/read/snapshot.h"
#include "storage/records/rederiver.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kLinksAtOnce = 1 << 14;

// Any other uid ends the cursors. Assigned ids begin with its low bits, so this step leaves those alone.
constexpr std::uint64_t kUidStep = std::uint64_t{1} << 32;

// Each row's line is its seq. Reading the rows sets `has_new_values` if one differs from its record, and
// leaves each batch's expiries in `expiries`.
formats::RowSet rows_of(const Version& version, bool& has_new_values, std::vector<UnixMillis>& expiries) {
  formats::RowSet set{.count = version.counters.records};
  add_stored_sample(version, formats::kSampleSize, set.sample);
  set.read = [&](std::size_t batch_rows, const std::function<void(const formats::Rows&)>& visit) {
    Rederiver rederiver(version.settings());
    const auto as_rows = [&](const FetchedRecords& batch) {
      has_new_values |= batch.has_changed_values;
      formats::Rows rows;
      expiries.clear();
      for (const auto& [stored, seq, value_id] : batch.records) {
        const index::Record record = rederiver.rederive(stored);
        has_new_values |= record.value != stored.value;
        if (!rederiver.problem().empty()) {
          spdlog::warn("the record {} of the collection {} is kept, but matches nothing: {}",
                       excerpt(record.id), version.definition->name, rederiver.problem());
        }
        rows.lines.push_back(seq);
        rows.ids.push_back(record.id);
        rows.values.push_back(record.value);
        rows.originals.push_back(record.original);
        rows.metas.push_back(record.meta);
        rows.sources.push_back({});
        expiries.push_back(stored.expires_at);
      }
      visit(rows);
    };
    version.for_each_batch(as_rows, batch_rows);
  };
  return set;
}

void copy_links(const Snapshot& from, CollectionCore& to) {
  Strings ends;
  const LinkSink copy = [&](std::string_view older, std::string_view newer) {
    ends.push_back(older);
    ends.push_back(newer);
    if (ends.size() == 2 * kLinksAtOnce) to.writes.write_by_id(Action::link, std::exchange(ends, {}));
  };
  from.links(copy, {});
  to.writes.write_by_id(Action::link, ends);
}

// With the seqs and the same uid, this keeps followers' cursors valid. Its last write syncs all before it.
void copy_feed(const Version& from, std::uint64_t uid, CollectionState& to) {
  from.disk->scan(removals_table(from.keyspace()), 0, [&](std::uint64_t last, std::string_view row) {
    to.apply(CopyRemovals{Seq(last), row});
    return true;
  });
  to.apply(AdoptFeed{from.counters, uid}, Sync::yes);
}

}  // namespace

void copy_collection(const Version& from, CollectionCore& to) {
  bool has_new_values = false;
  std::vector<UnixMillis> expiries;
  to.store(rows_of(from, has_new_values, expiries),
           {.report = Report::none, .lines_are_seqs = true, .expiries = &expiries}, {}, {});
  copy_links(Snapshot(std::make_shared<Version>(from)), to);
  copy_feed(from, from.definition->uid + (has_new_values ? kUidStep : 0), to.state);
}

}  // namespace nearjoin::storage
