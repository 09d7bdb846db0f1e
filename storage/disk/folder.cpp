#include "storage/disk/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <system_error>

#include "index/error.h"

namespace nearjoin {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFormatFile = "FORMAT";
constexpr const char* kRewoundFile = "REWOUND";

[[noreturn]] void refuse(const fs::path& folder, std::string_view why, ErrorCode code = ErrorCode::conflict) {
  throw Error(code, fmt::format("the data folder {} {}", folder.string(), why));
}

[[noreturn]] void refuse_to_write(const fs::path& folder,
                                  std::error_code cause = {errno, std::generic_category()}) {
  refuse(folder, "cannot be written: " + cause.message(),
         cause == std::errc::no_space_on_device ? ErrorCode::disk_full : ErrorCode::internal);
}

const fs::path& made(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) refuse_to_write(folder, failure);
  return folder;
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder)
    : format_file_(::open((folder / kFormatFile).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644)) {
  if (format_file_ < 0) refuse_to_write(folder);
  if (::flock(format_file_, LOCK_EX | LOCK_NB) == 0) return;
  ::close(format_file_);
  refuse(folder, "is in use by another nearjoind; stop that one, or choose another folder");
}

FolderLock::~FolderLock() { ::close(format_file_); }

DataFolder::DataFolder(const fs::path& path) : path_(made(path)), lock_(path_) {
  if (fs::is_empty(path_ / kFormatFile) && fs::is_empty(made(rocksdb()))) {
    sync_folder(path_);
    const std::string text = fmt::format("{}\n", kFormatVersion);
    if (::write(lock_.format_file(), text.data(), text.size()) < 0 || ::fsync(lock_.format_file()) != 0)
      refuse_to_write(path_);
    sync_folder(path_ / "..");
  }
  unsigned version = 0;
  std::ifstream(path_ / kFormatFile) >> version;
  if (version == 0) refuse(path_, "has no format version in its FORMAT file; is it nearjoin's?");
  if (version > kFormatVersion) {
    refuse(
        path_,
        fmt::format("is in format {}, newer than the format {} that this nearjoind reads; upgrade nearjoind",
                    version, kFormatVersion));
  }
  if (!fs::exists(rocksdb())) refuse(path_, "has lost its folder rocksdb; restore it from a backup");
  fs::remove_all(scratch());
  made(scratch());
}

DataFolder DataFolder::existing(const fs::path& path) {
  if (!fs::exists(path / kFormatFile))
    refuse(path, "does not exist, or has no FORMAT file", ErrorCode::not_found);
  return DataFolder(path);
}

void DataFolder::set_rewound(bool is_rewound) const {
  if (!is_rewound) {
    fs::remove(path_ / kRewoundFile);
  } else if (!std::ofstream(path_ / kRewoundFile)) {
    refuse_to_write(path_);
  }
  sync_folder(path_);
}

bool DataFolder::is_rewound() const { return fs::exists(path_ / kRewoundFile); }

void DataFolder::swap_rocksdb_with(const fs::path& other) const {
  if (::renameat2(AT_FDCWD, rocksdb().c_str(), AT_FDCWD, other.c_str(), RENAME_EXCHANGE) != 0)
    refuse_to_write(path_);
  sync_folder(path_);
}

void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace nearjoin
