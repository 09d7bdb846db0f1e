#pragma once

#include <rocksdb/options.h>
#include <rocksdb/status.h>

#include "storage/disk/disk.h"

// What the files of this folder share about RocksDB itself.
namespace nearjoin {

// Throws disk_full or internal, unless the status is ok.
void check(const rocksdb::Status& status);

rocksdb::DBOptions database_options(const DiskOptions& options);
// One for each Family.
std::vector<rocksdb::ColumnFamilyOptions> family_options(const DiskOptions& options);

}  // namespace nearjoin
