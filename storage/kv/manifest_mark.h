#pragma once

#include <rocksdb/listener.h>

#include <filesystem>
#include <optional>

namespace nearjoin::storage {

// Keeps a file with the name and the synced size of RocksDB's manifest. RocksDB takes a manifest that was cut
// short for one that a crash interrupted, and deletes the tables that it no longer lists; this tells the two
// apart. The file itself is never synced: an older size is still true. Thread-safe.
class ManifestMark final : public rocksdb::EventListener {
 public:
  struct Synced {
    std::filesystem::path manifest;
    std::uint64_t size = 0;
  };

  // Returns nothing if the mark is missing or damaged, or its manifest is gone.
  static std::optional<Synced> read(const std::filesystem::path& rocksdb);

  static void write(rocksdb::DB& db);
  // This is for a checkpoint that nothing has opened yet.
  static void write_for_copy(const std::filesystem::path& rocksdb);
  // Waits until no mark is being written. Closing RocksDB waits too, but under a lock that ThreadSanitizer
  // cannot see.
  static void wait();

 private:
  // Only a flush needs it: without a compaction's entry, the manifest lists tables that are gone.
  void OnFlushCompleted(rocksdb::DB* db, const rocksdb::FlushJobInfo& /*info*/) override { write(*db); }
};

}  // namespace nearjoin::storage
