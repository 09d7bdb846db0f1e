#pragma once

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>

namespace nearjoin::storage {

// A file system for RocksDB that knows what has been synced, and lets a test step in before each change.
// Nothing is really synced.
class WatchedFiles final : public rocksdb::FileSystemWrapper {
 public:
  // Called with the number of the operation, from 0, while no other is under way. It may fail the operation.
  using Hook = std::function<rocksdb::IOStatus(std::uint64_t operation, const WatchedFiles&)>;

  explicit WatchedFiles(Hook hook)
      : FileSystemWrapper(rocksdb::FileSystem::Default()), hook_(std::move(hook)) {}

  // Copies what a power cut would leave of a data folder: no file whose folder was not synced since it was
  // made, and of the others what was synced, with `torn` bytes more. For a hook, or while RocksDB is closed.
  void copy_survivors(const std::filesystem::path& folder, const std::filesystem::path& to,
                      std::size_t torn) const;

  const char* Name() const override { return "WatchedFiles"; }
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& path, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* folder,
                                 rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to,
                               const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class File;
  class Folder;
  struct Durable {
    std::uint64_t bytes = 0;
    bool is_listed = false;
  };

  rocksdb::IOStatus operate(bool may_fail, const std::function<rocksdb::IOStatus()>& operation);
  void note_listed(const std::filesystem::path& folder);

  Hook hook_;
  std::mutex mutex_;
  std::uint64_t operations_ = 0;
  std::map<std::uint64_t, Durable> files_;  // by inode, which a file keeps when its folder moves
};

}  // namespace nearjoin::storage
