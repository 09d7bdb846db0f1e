#pragma once

#include <rocksdb/db.h>

#include "storage/kv/disk.h"

namespace nearjoin::storage {

// RocksDB, open, with a handle for each of its families.
class OpenDatabase {
 public:
  // Passes over what a power cut can leave after the last synced write. Throws if a file is damaged in any
  // other way or synced writes are missing, unless the mode is salvage and the damage is to a log.
  OpenDatabase(std::filesystem::path folder, rocksdb::DBOptions options,
               const std::vector<rocksdb::ColumnFamilyOptions>& families, DiskMode mode);
  ~OpenDatabase() { close(); }

  std::unique_ptr<rocksdb::DB> db;
  std::vector<rocksdb::ColumnFamilyHandle*> handles;
  bool has_lost_writes = false;

 private:
  rocksdb::Status open(DiskMode mode, rocksdb::DBOptions options);
  rocksdb::Status open_before_damage(DiskMode mode, std::uint64_t synced);
  void close();

  std::filesystem::path folder_;
  rocksdb::DBOptions options_;
  std::vector<rocksdb::ColumnFamilyDescriptor> families_;
  std::unique_ptr<rocksdb::Env> shortened_files_;
};

}  // namespace nearjoin::storage
