#pragma once

#include <rocksdb/env.h>

#include <filesystem>
#include <map>
#include <memory>

// RocksDB's logs and its manifest are runs of records with checksums. A power cut can leave anything after
// the last one that was synced, and RocksDB refuses some of it as damage.
namespace nearjoin::storage {

// Returns the length of the file up to its first record that is torn or fails its checksum.
std::uint64_t intact_bytes(const std::filesystem::path& file);

using FileLengths = std::map<std::filesystem::path, std::uint64_t>;

// Returns the lengths at which the logs of a database would end with the last write before any damage.
FileLengths intact_logs(const std::filesystem::path& rocksdb);

// Shows RocksDB these files as if they were so short.
std::unique_ptr<rocksdb::Env> hiding_tails(const rocksdb::Env& base, FileLengths lengths);

}  // namespace nearjoin::storage
