#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "storage/copy.h"
#include "storage/disk/folder.h"
#include "storage/disk/reserve.h"
#include "storage/load.h"
#include "storage/repair/repair.h"
#include "storage/repair/salvage.h"

namespace nearjoin::storage {
namespace {

// What follows the damage in its log exists nowhere else.
void keep_damaged(const std::filesystem::path& rocksdb, const std::filesystem::path& folder) {
  std::filesystem::path kept;
  for (unsigned number = 1; kept.empty() || std::filesystem::exists(kept); ++number)
    kept = folder / fmt::format("damaged-{}", number);
  std::filesystem::remove(rocksdb / Reserve::kName);
  std::filesystem::rename(rocksdb, kept);
  sync_folder(folder);
  spdlog::warn("the damaged database is kept in {}; delete it once you need it no more", kept.string());
}

}  // namespace

void reindex_folder(const DatabaseOptions& options, const CollectionSink& sink) {
  const DataFolder folder = DataFolder::existing(options.folder, FolderUse::write);
  DatabaseOptions anew = options;
  anew.folder = folder.scratch() / "reindexed";
  anew.memory -= options.memory / 4;
  bool has_lost_writes = false;
  try {
    SharedResources old(folder.rocksdb(), options.memory / 4, /*replicates=*/false,
                        {DiskMode::salvage, options.env});
    has_lost_writes = old.disk.has_lost_writes();
    if (has_lost_writes) folder.set_rewound(true);
    Database database(anew);
    for (const auto& collection : load_collections(old)) {
      const Snapshot from = collection->snapshot();
      database.create(collection->name(), from.settings());
      Collection& to = *database.find(collection->name());
      has_lost_writes ? salvage_collection(from, to) : copy_collection(from, to);
      sink({to.name(), to.snapshot().record_count(), to.snapshot().link_count()});
    }
  } catch (...) {
    std::filesystem::remove_all(anew.folder);  // it may have filled the disk
    throw;
  }
  folder.swap_rocksdb_with(anew.folder / DataFolder::kRocksDb);
  if (has_lost_writes) keep_damaged(anew.folder / DataFolder::kRocksDb, options.folder);
  std::filesystem::remove_all(anew.folder);
}

}  // namespace nearjoin::storage
