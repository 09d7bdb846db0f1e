#include "storage/kv/opening.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "storage/kv/log_tails.h"
#include "storage/kv/manifest_mark.h"
#include "storage/kv/rocks.h"

namespace nearjoin::storage {
namespace {

namespace fs = std::filesystem;

// To make a database where there are such files would delete them.
bool has_tables(const fs::path& folder) {
  return std::ranges::any_of(fs::directory_iterator(folder),
                             [](const auto& file) { return file.path().extension() == ".sst"; });
}

// Returns nothing unless the manifest has damage, all of which lies past what is known to be synced.
FileLengths intact_manifest(const fs::path& folder) {
  const auto mark = ManifestMark::read(folder);
  if (!mark) return {};
  const std::uint64_t intact = intact_bytes(mark->manifest);
  if (intact < mark->size || intact == fs::file_size(mark->manifest)) return {};
  return {{mark->manifest, intact}};
}

}  // namespace

OpenDatabase::OpenDatabase(fs::path folder, rocksdb::DBOptions options,
                           const std::vector<rocksdb::ColumnFamilyOptions>& families, DiskMode mode)
    : folder_(std::move(folder)), options_(std::move(options)) {
  const bool salvages = mode == DiskMode::salvage;
  for (std::size_t i = 0; i < (salvages ? static_cast<std::size_t>(Family::pieces) : families.size()); ++i)
    families_.emplace_back(kFamilyNames[i], families[i]);

  if (const auto mark = ManifestMark::read(folder_); mark && fs::file_size(mark->manifest) < mark->size) {
    throw Error(ErrorCode::internal,
                "stored data is damaged: RocksDB's MANIFEST was cut short; restore a backup");
  }
  const std::optional<std::uint64_t> mark = SyncMark::read(folder_);
  const std::uint64_t synced = mark.value_or(0);
  options_.create_if_missing = options_.create_missing_column_families = synced == 0 && !has_tables(folder_);

  rocksdb::Status status = open(mode, options_);
  // Without the mark, nothing tells whether the damaged writes were synced.
  if (status.IsCorruption() && (mark || salvages)) {
    has_lost_writes = !mark;
    status = open_before_damage(mode, synced);
  }
  check(status);

  has_lost_writes |= db->GetLatestSequenceNumber() < synced;
  if (!has_lost_writes) return;
  constexpr const char* kLost = "the latest writes are missing: a file was cut short, deleted or damaged";
  if (!salvages) {
    close();
    check(rocksdb::Status::Corruption(kLost));
  }
  spdlog::warn(kLost);
}

rocksdb::Status OpenDatabase::open(DiskMode mode, rocksdb::DBOptions options) {
  rocksdb::DB* opened = nullptr;
  rocksdb::Status status = mode == DiskMode::read_write
                               ? rocksdb::DB::Open(options, folder_, families_, &handles, &opened)
                               : rocksdb::DB::OpenForReadOnly(options, folder_, families_, &handles, &opened);
  if (status.IsNoSpace()) {
    // What the logs hold can stay in them.
    options.avoid_flush_during_recovery = true;
    status = rocksdb::DB::Open(options, folder_, families_, &handles, &opened);
  }
  db.reset(opened);
  return status;
}

// Opening to write would discard what follows the damage, so it first looks whether any of that was synced.
rocksdb::Status OpenDatabase::open_before_damage(DiskMode mode, std::uint64_t synced) {
  options_.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  const auto open_to_read = [&](const FileLengths& lengths) {
    shortened_files_ = hiding_tails(*options_.env, lengths);
    rocksdb::DBOptions shortened = options_;
    shortened.env = shortened_files_.get();
    return open(DiskMode::read_only, shortened);
  };
  FileLengths lengths = intact_manifest(folder_);
  rocksdb::Status status = open_to_read(lengths);

  if (status.IsCorruption() && mode == DiskMode::salvage) {
    // RocksDB refuses to stop at damage to a log if some tables hold later writes, but not at a log's end.
    has_lost_writes = true;
    lengths.merge(intact_logs(folder_));
    return open_to_read(lengths);
  }
  if (!status.ok() || mode != DiskMode::read_write || db->GetLatestSequenceNumber() < synced) return status;

  spdlog::warn("discarding a damaged record that follows the last synced write, as a power cut can leave it");
  close();
  for (const auto& [file, length] : lengths) fs::resize_file(file, length);
  return open(mode, options_);
}

void OpenDatabase::close() {
  if (!db) return;
  for (rocksdb::ColumnFamilyHandle* handle : std::exchange(handles, {}))
    db->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  db->Close().PermitUncheckedError();
  ManifestMark::wait();
  db.reset();
}

}  // namespace nearjoin::storage
