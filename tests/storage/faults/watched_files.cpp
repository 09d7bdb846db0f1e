#include "tests/storage/faults/watched_files.h"

#include <sys/stat.h>

#include "storage/kv/reserve.h"

namespace nearjoin::storage {
namespace {

namespace fs = std::filesystem;
using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

std::uint64_t inode_of(const fs::path& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  return status.st_ino;
}

}  // namespace

class WatchedFiles::File final : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(WatchedFiles& files, std::unique_ptr<FSWritableFile> file, const fs::path& path)
      : FSWritableFileOwnerWrapper(std::move(file)),
        files_(files),
        inode_(inode_of(path)),
        is_table_(path.extension() == ".sst") {}

  // Storage makes every append to a database's files a positioned one.
  using FSWritableFileOwnerWrapper::PositionedAppend;
  IOStatus PositionedAppend(const rocksdb::Slice& data, std::uint64_t offset, const IOOptions& options,
                            IODebugContext* debug) override {
    // A table with entries starts with a whole key of 24 bytes, unless it is compressed.
    if (is_table_ && written_ == 0) may_fail_ = data.starts_with({"\0\x18", 2});
    return files_.operate(may_fail_, [&] {
      written_ = offset + data.size();
      return target()->PositionedAppend(data, offset, options, debug);
    });
  }
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return files_.operate(may_fail_, [&] {
      files_.files_[inode_].bytes = written_;
      return IOStatus::OK();
    });
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override { return Sync(options, debug); }

 private:
  WatchedFiles& files_;
  std::uint64_t inode_;
  bool is_table_;
  bool may_fail_ = true;  // not an empty table: storage hides that failure
  std::uint64_t written_ = 0;
};

class WatchedFiles::Folder final : public rocksdb::FSDirectory {
 public:
  Folder(WatchedFiles& files, fs::path path) : files_(files), path_(std::move(path)) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return files_.operate(true, [&] {
      files_.note_listed(path_);
      return IOStatus::OK();
    });
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override { return IOStatus::OK(); }

 private:
  WatchedFiles& files_;
  fs::path path_;
};

void WatchedFiles::copy_survivors(const fs::path& folder, const fs::path& to, std::size_t torn) const {
  fs::create_directories(to / "rocksdb");
  fs::copy(folder / "FORMAT", to);
  for (const fs::path file : fs::directory_iterator(folder / "rocksdb")) {
    if (file.filename() == Reserve::kName) continue;
    const auto watched = files_.find(inode_of(file));
    // Those that RocksDB does not write through here are taken at their newest, which is hardest for SYNCED.
    const bool is_watched = watched != files_.end() && file.filename() != "SYNCED";
    if (is_watched && !watched->second.is_listed) continue;
    const fs::path copy = to / "rocksdb" / file.filename();
    fs::copy(file, copy);
    if (is_watched) fs::resize_file(copy, std::min(fs::file_size(copy), watched->second.bytes + torn));
  }
}

IOStatus WatchedFiles::NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                       std::unique_ptr<rocksdb::FSWritableFile>* file,
                                       IODebugContext* debug) {
  return operate(true, [&] {
    IOStatus status = target()->NewWritableFile(path, options, file, debug);
    if (!status.ok()) return status;
    files_[inode_of(path)] = {};
    *file = std::make_unique<File>(*this, std::move(*file), path);
    return status;
  });
}

IOStatus WatchedFiles::NewDirectory(const std::string& path, const IOOptions& /*options*/,
                                    std::unique_ptr<rocksdb::FSDirectory>* folder,
                                    IODebugContext* /*debug*/) {
  *folder = std::make_unique<Folder>(*this, path);
  return IOStatus::OK();
}

// As in a journaling file system, a rename does not overtake earlier changes to its folder.
IOStatus WatchedFiles::RenameFile(const std::string& from, const std::string& to, const IOOptions& options,
                                  IODebugContext* debug) {
  return operate(true, [&] {
    note_listed(fs::path(to).parent_path());
    return target()->RenameFile(from, to, options, debug);
  });
}

IOStatus WatchedFiles::DeleteFile(const std::string& path, const IOOptions& options, IODebugContext* debug) {
  return operate(true, [&] { return target()->DeleteFile(path, options, debug); });
}

IOStatus WatchedFiles::operate(bool may_fail, const std::function<IOStatus()>& operation) {
  const std::scoped_lock lock(mutex_);
  IOStatus status = hook_(operations_++, *this);
  return status.ok() || !may_fail ? operation() : status;
}

void WatchedFiles::note_listed(const fs::path& folder) {
  for (const fs::path file : fs::directory_iterator(folder)) {
    if (const auto watched = files_.find(inode_of(file)); watched != files_.end())
      watched->second.is_listed = true;
  }
}

}  // namespace nearjoin::storage
