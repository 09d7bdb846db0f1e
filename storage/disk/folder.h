#pragma once

#include <filesystem>

namespace nearjoin {

inline constexpr unsigned kFormatVersion = 1;

// Keeps other processes out of a data folder.
class FolderLock {
 public:
  // Throws conflict if the folder is in use.
  explicit FolderLock(const std::filesystem::path& folder);
  ~FolderLock();
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;

  int format_file() const { return format_file_; }

 private:
  int format_file_;
};

// A data folder, held by this process alone. Its format is checked before RocksDB touches anything.
class DataFolder {
 public:
  static constexpr const char* kRocksDb = "rocksdb";

  // Makes the folder if need be. Throws if it is in use, or was written in a newer format.
  explicit DataFolder(const std::filesystem::path& path);
  // Throws not_found where the constructor would make one.
  static DataFolder existing(const std::filesystem::path& path);

  std::filesystem::path rocksdb() const { return path_ / kRocksDb; }
  std::filesystem::path scratch() const { return path_ / "nearjoin-scratch"; }
  std::filesystem::path backups() const { return path_ / "backups"; }

  // A backup is marked so, as is a folder that has lost writes: followers may know of changes that it lacks.
  void set_rewound(bool is_rewound) const;
  bool is_rewound() const;

  // In one durable step. RocksDB must have neither open.
  void swap_rocksdb_with(const std::filesystem::path& other) const;

 private:
  std::filesystem::path path_;
  FolderLock lock_;
};

// Makes its list of files durable.
void sync_folder(const std::filesystem::path& folder);

}  // namespace nearjoin
