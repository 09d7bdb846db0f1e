#pragma once

#include <rocksdb/options.h>
#include <rocksdb/status.h>

#include "storage/kv/disk.h"

// What the files of this folder share about RocksDB itself.
namespace nearjoin::storage {

[[noreturn]] void throw_disk_full();

// Throws disk_full or internal, unless the status is ok.
void check(const rocksdb::Status& status);

// Both take the capacity of the disk.
rocksdb::DBOptions database_options(const DiskOptions& options, std::uint64_t capacity);
// Returns the options of each Family.
std::vector<rocksdb::ColumnFamilyOptions> family_options(const DiskOptions& options, std::uint64_t capacity);

}  // namespace nearjoin::storage
