#pragma once

#include <rocksdb/file_system.h>

#include <memory>

#include "storage/kv/reserve.h"

// RocksDB recovers badly from a full disk, so it is kept from seeing one: a write that finds no room draws on
// the reserve of its folder and is tried again.
namespace nearjoin::storage {

// RocksDB's files in the folder draw on this reserve for as long as it lives.
std::shared_ptr<Reserve> open_reserve(const std::filesystem::path& rocksdb);

// Says who writes the next table that this thread creates.
void announce_table(Reserve::Writer writer);

std::shared_ptr<rocksdb::FileSystem> drawing_on_reserves(const std::shared_ptr<rocksdb::FileSystem>& base);

}  // namespace nearjoin::storage
