#include "storage/disk/folder.h"
#include "storage/load.h"
#include "storage/repair/audit.h"
#include "storage/repair/repair.h"

namespace nearjoin::storage {

void check_folder(const DatabaseOptions& options, const CollectionSink& sink) {
  const DataFolder folder = DataFolder::existing(options.folder, FolderUse::read);
  SharedResources shared(folder.rocksdb(), options.memory, /*replicates=*/false,
                         {DiskMode::read_only, options.env});
  for (const auto& collection : load_collections(shared)) {
    const auto version = collection->state().current();
    sink({collection->name(), version->counters.records, version->counters.links, audit(*version)});
  }
  shared.disk.verify_checksums();
}

}  // namespace nearjoin::storage
