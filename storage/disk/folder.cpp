#include "storage/disk/folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "index/error.h"

namespace nearjoin {
namespace {

constexpr const char* kFormatFile = "FORMAT";

[[noreturn]] void refuse(const std::filesystem::path& folder, std::string_view why) {
  throw Error(ErrorCode::conflict, fmt::format("the data folder {} {}", folder.string(), why));
}

[[noreturn]] void refuse_with_errno(const std::filesystem::path& folder) {
  refuse(folder, "cannot be written: " + std::generic_category().message(errno));
}

void sync_folder(const std::filesystem::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

}  // namespace

DataFolder::DataFolder(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code failure;
  std::filesystem::create_directories(path_, failure);
  if (failure) refuse(path_, "cannot be made: " + failure.message());
  format_file_ = ::open((path_ / kFormatFile).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
  if (format_file_ < 0) refuse_with_errno(path_);
  try {
    claim();
  } catch (...) {
    ::close(format_file_);
    throw;
  }
}

DataFolder::~DataFolder() { ::close(format_file_); }

void DataFolder::claim() {
  if (::flock(format_file_, LOCK_EX | LOCK_NB) != 0) {
    refuse(path_, "is in use by another nearjoind; stop that one, or choose another folder with --data");
  }
  if (std::filesystem::file_size(path_ / kFormatFile) == 0 && !std::filesystem::exists(rocksdb())) {
    const std::string text = fmt::format("{}\n", kFormatVersion);
    if (::write(format_file_, text.data(), text.size()) < 0 || ::fsync(format_file_) != 0)
      refuse_with_errno(path_);
    std::filesystem::create_directory(rocksdb());
    sync_folder(path_);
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
  std::filesystem::remove_all(scratch());
  std::filesystem::create_directory(scratch());
}

}  // namespace nearjoin
