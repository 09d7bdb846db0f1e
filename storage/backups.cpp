#include "storage/backups.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "index/error.h"
#include "index/text/basics.h"
#include "storage/disk/disk.h"
#include "storage/disk/folder.h"

namespace nearjoin {
namespace {

namespace fs = std::filesystem;

// A server that runs on the backup may delete files meanwhile.
Backup describe(const fs::path& path) {
  Backup backup{path.filename(), fs::canonical(path)};
  std::error_code gone;
  for (const fs::directory_entry& file : fs::directory_iterator(path / DataFolder::kRocksDb, gone)) {
    const std::uint64_t bytes = file.file_size(gone);
    backup.bytes += gone ? 0 : bytes;
  }
  return backup;
}

std::vector<Backup> backups_in(const fs::path& folder) {
  std::vector<Backup> backups;
  if (!fs::exists(folder)) return backups;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (fs::is_directory(entry.path() / DataFolder::kRocksDb)) backups.push_back(describe(entry));
  }
  std::ranges::sort(backups, {}, &Backup::name);
  return backups;
}

std::string name_for_now() {
  const auto now = std::chrono::system_clock::now();
  return fmt::format("{:%Y%m%d-%H%M%S}-{:03}", fmt::gmtime(std::chrono::system_clock::to_time_t(now)),
                     now.time_since_epoch() / std::chrono::milliseconds(1) % 1000);
}

}  // namespace

Backup Backups::make() {
  const std::scoped_lock lock(mutex_);
  const fs::path unfinished = folder_.scratch() / "backup";
  try {
    {
      const DataFolder copy(unfinished);
      fs::remove(copy.scratch());
      fs::remove(copy.rocksdb());
      disk_.checkpoint(copy.rocksdb());
      copy.set_rewound(true);
    }
    fs::create_directory(folder_.backups());
    fs::path path;
    while (fs::exists(path = folder_.backups() / name_for_now())) std::this_thread::yield();
    fs::rename(unfinished, path);
    for (const fs::path& changed : {folder_.backups(), folder_.backups().parent_path()}) sync_folder(changed);
    return describe(path);
  } catch (...) {
    fs::remove_all(unfinished);
    throw;
  }
}

std::vector<Backup> Backups::list() const {
  const std::scoped_lock lock(mutex_);
  return backups_in(folder_.backups());
}

void Backups::remove(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const std::vector<Backup> backups = backups_in(folder_.backups());
  if (std::ranges::count(backups, name, &Backup::name) == 0) {
    throw Error(ErrorCode::not_found,
                fmt::format("there is no backup named {}; GET /v1/backups lists them", excerpt(name)));
  }
  const FolderLock not_being_served(folder_.backups() / name);
  const fs::path leaving = folder_.scratch() / "deleted-backup";
  fs::rename(folder_.backups() / name, leaving);
  fs::remove_all(leaving);
}

}  // namespace nearjoin
