#pragma once

#include <cstdint>
#include <filesystem>

namespace nearjoin {

// A file with a sequence number that RocksDB has synced. RocksDB takes a log that was cut short for one that
// a crash interrupted; this tells the two apart. The file itself is never synced: an older number is still
// true.
class SyncMark {
 public:
  // 0 if there is no file.
  static std::uint64_t read(const std::filesystem::path& rocksdb);

  explicit SyncMark(const std::filesystem::path& rocksdb);
  ~SyncMark();
  SyncMark(const SyncMark&) = delete;
  SyncMark& operator=(const SyncMark&) = delete;

  // Thread-safe.
  void write(std::uint64_t sequence) const;

 private:
  int file_;
};

}  // namespace nearjoin
