#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>

namespace nearjoin::storage {

// A file with a sequence number that RocksDB has synced. RocksDB takes a log that was cut short for one that
// a crash interrupted; this tells the two apart. The file is synced only when it is made: an older number
// is still true.
class SyncMark {
 public:
  // Returns nothing if the file is missing or damaged.
  static std::optional<std::uint64_t> read(const std::filesystem::path& rocksdb);

  explicit SyncMark(const std::filesystem::path& rocksdb);
  ~SyncMark();
  SyncMark(const SyncMark&) = delete;
  SyncMark& operator=(const SyncMark&) = delete;

  // Thread-safe.
  void raise_to(std::uint64_t sequence);

 private:
  void write() const;

  std::mutex mutex_;
  std::uint64_t sequence_ = 0;
  int file_;
};

}  // namespace nearjoin::storage
