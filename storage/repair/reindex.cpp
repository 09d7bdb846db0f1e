#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "storage/catalog.h"
#include "storage/disk/folder.h"
#include "storage/load.h"
#include "storage/read/sample.h"
#include "storage/repair/repair.h"
#include "storage/upkeep/replan.h"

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

// What follows the damage in its log exists nowhere else.
void keep_damaged(const std::filesystem::path& rocksdb, const std::filesystem::path& folder) {
  std::filesystem::path kept;
  for (unsigned number = 1; kept.empty() || std::filesystem::exists(kept); ++number)
    kept = folder / fmt::format("damaged-{}", number);
  std::filesystem::rename(rocksdb, kept);
  sync_folder(folder);
  spdlog::warn("the damaged database is kept in {}; delete it once you need it no more", kept.string());
}

}  // namespace

void reindex_folder(const DatabaseOptions& options, const CollectionSink& sink) {
  const DataFolder folder = DataFolder::existing(options.folder);
  DatabaseOptions anew = options;
  anew.folder = folder.scratch() / "reindexed";
  anew.memory -= options.memory / 4;
  bool has_lost_writes = false;
  {
    SharedResources old(folder.rocksdb(), options.memory / 4, /*replicates=*/false,
                        {DiskMode::salvage, options.env});
    has_lost_writes = old.disk.has_lost_writes();
    if (has_lost_writes) folder.set_rewound(true);
    Database database(anew);
    for (const auto& collection : load_collections(old)) {
      const Snapshot from = collection->snapshot();
      database.create(collection->name(), from.settings());
      Collection& to = *database.find(collection->name());
      to.store(rows_of(from.version()), {.report = Report::none, .lines_are_seqs = true}, {}, [] {});
      copy_links(from, to);
      copy_feed(from.version(), to.state());
      sink({to.name(), to.snapshot().record_count(), to.snapshot().link_count()});
    }
  }
  folder.swap_rocksdb_with(anew.folder / DataFolder::kRocksDb);
  if (has_lost_writes) keep_damaged(anew.folder / DataFolder::kRocksDb, options.folder);
  std::filesystem::remove_all(anew.folder);
}

}  // namespace nearjoin
