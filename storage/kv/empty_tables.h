#pragma once

#include <rocksdb/file_system.h>
#include <rocksdb/table_properties.h>

#include <memory>

// A compaction that keeps nothing, as after a drop, writes an empty table and deletes it at once. Debian's
// RocksDB aborts if that write fails. Together these hide the failure.
namespace nearjoin::storage {

// Every column family needs this.
std::shared_ptr<rocksdb::TablePropertiesCollectorFactory> watch_for_empty_tables();

std::shared_ptr<rocksdb::FileSystem> forgiving_empty_tables(const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace nearjoin::storage
