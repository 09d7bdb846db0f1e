#pragma once

#include <filesystem>

namespace nearjoin {

inline constexpr unsigned kFormatVersion = 1;

// A data folder, held by this process alone. Its format is checked before RocksDB touches anything.
class DataFolder {
 public:
  // Makes the folder if need be. Throws if it is in use, or was written in a newer format.
  explicit DataFolder(std::filesystem::path path);
  ~DataFolder();
  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;

  std::filesystem::path rocksdb() const { return path_ / "rocksdb"; }
  std::filesystem::path scratch() const { return path_ / "nearjoin-scratch"; }

 private:
  void claim();

  std::filesystem::path path_;
  int format_file_ = -1;  // locked while open
};

}  // namespace nearjoin
