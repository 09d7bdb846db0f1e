#include "storage/disk/disk.h"

#include <rocksdb/db.h>
#include <rocksdb/utilities/checkpoint.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "index/error.h"
#include "storage/disk/manifest_mark.h"
#include "storage/disk/rocks.h"
#include "storage/disk/write_gate.h"

namespace nearjoin {
namespace {

// To make a database where there are such files would delete them.
bool has_tables(const std::filesystem::path& folder) {
  return std::ranges::any_of(std::filesystem::directory_iterator(folder),
                             [](const auto& file) { return file.path().extension() == ".sst"; });
}

Key first_key_of(Owner owner) { return {space_of(owner, Family{}), 0}; }

}  // namespace

Batch::Batch(const Disk& disk) : disk_(disk), batch_(std::make_unique<rocksdb::WriteBatch>()) {}
Batch::~Batch() = default;

void Batch::put(Space space, std::uint64_t position, std::string_view value) {
  check(batch_->Put(disk_.handle(family_of(space)), Key(space, position).bytes(), value));
}

void Batch::merge(Space space, std::uint64_t position, std::string_view run) {
  check(batch_->Merge(disk_.handle(family_of(space)), Key(space, position).bytes(), run));
}

void Batch::erase(Space space, std::uint64_t position) {
  check(batch_->Delete(disk_.handle(family_of(space)), Key(space, position).bytes()));
}

void Batch::erase_owner(Owner owner) {
  for (rocksdb::ColumnFamilyHandle* handle : disk_.handles_) {
    check(batch_->DeleteRange(handle, first_key_of(owner).bytes(), first_key_of(owner + 1).bytes()));
  }
}

std::size_t Batch::bytes() const { return batch_->Count() == 0 ? 0 : batch_->GetDataSize(); }

Disk::Disk(const std::filesystem::path& folder, const DiskOptions& options, DiskAccess access)
    : gate_(std::make_shared<WriteGate>(access.env)) {
  const bool salvages = access.mode == DiskMode::salvage;
  const std::vector<rocksdb::ColumnFamilyOptions> tuning = family_options(options);
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  for (std::size_t i = 0; i < (salvages ? static_cast<std::size_t>(Family::pieces) : tuning.size()); ++i)
    families.emplace_back(kFamilyNames[i], tuning[i]);

  if (ManifestMark::is_cut_short(folder))
    throw Error(ErrorCode::internal,
                "stored data is damaged: RocksDB's MANIFEST was cut short; restore a backup");
  const std::uint64_t synced = SyncMark::read(folder);
  rocksdb::DBOptions settings = database_options(options);
  settings.create_if_missing = settings.create_missing_column_families = synced == 0 && !has_tables(folder);
  settings.listeners = {gate_, std::make_shared<ManifestMark>()};
  settings.env = gate_->env();
  if (salvages) settings.wal_recovery_mode = rocksdb::WALRecoveryMode::kPointInTimeRecovery;
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status =
      access.mode == DiskMode::read_write
          ? rocksdb::DB::Open(settings, folder, families, &handles_, &opened)
          : rocksdb::DB::OpenForReadOnly(settings, folder, families, &handles_, &opened);
  db_.reset(opened);
  check(status);

  has_lost_writes_ = db_->GetLatestSequenceNumber() < synced;
  if (has_lost_writes_) {
    constexpr const char* kLost = "the latest writes are missing: a file was cut short, deleted or damaged";
    if (!salvages) {
      close();
      check(rocksdb::Status::Corruption(kLost));
    }
    spdlog::warn(kLost);
  }
  if (access.mode != DiskMode::read_write) return;
  sync_mark_.emplace(folder);
  ManifestMark::write(*db_);
}

Disk::~Disk() {
  // Emptying the write buffers lets RocksDB delete its log. If it fails, the log still has everything.
  if (sync_mark_ && gate_->recover(*db_)) db_->Flush({}, handles_).PermitUncheckedError();
  close();
}

void Disk::close() {
  for (rocksdb::ColumnFamilyHandle* handle : handles_)
    db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
  db_->Close().PermitUncheckedError();
  ManifestMark::wait();
  db_.reset();
}

void Disk::write(Batch& batch, Sync sync) {
  if (batch.bytes() == 0) return;
  rocksdb::WriteOptions options;
  options.sync = sync == Sync::yes;
  const std::uint64_t before = db_->GetLatestSequenceNumber();
  gate_->write(*db_, options, *batch.batch_);
  if (options.sync) sync_mark_->write(before + 1);
}

void Disk::recover() { gate_->recover(*db_); }

void Disk::check_writable() { gate_->require_room(*db_); }

void Disk::checkpoint(const std::filesystem::path& folder) {
  gate_->require_room(*db_);
  const std::uint64_t synced = SyncMark::read(db_->GetName());
  rocksdb::Checkpoint* made = nullptr;
  check(rocksdb::Checkpoint::Create(db_.get(), &made));
  // It copies the log: a flush would switch logs behind the gate's back.
  check(std::unique_ptr<rocksdb::Checkpoint>(made)->CreateCheckpoint(
      folder, /*log_size_for_flush=*/~std::uint64_t{0}));
  SyncMark(folder).write(synced);
  ManifestMark::write_for_copy(folder);
}

void Disk::verify_checksums() const { check(db_->VerifyChecksum()); }

void Disk::compact(Owner owner) {
  gate_->flush(*db_, handles_);
  const Key first = first_key_of(owner);
  const Key after = first_key_of(owner + 1);
  const rocksdb::Slice begin(first.bytes());
  const rocksdb::Slice end(after.bytes());
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForceOptimized;
  for (rocksdb::ColumnFamilyHandle* handle : handles_) {
    const rocksdb::Status status = db_->CompactRange(options, handle, &begin, &end);
    if (status.IsManualCompactionPaused()) return;
    check(status);
  }
}

void Disk::stop_compacting() { db_->DisableManualCompaction(); }

std::uint64_t Disk::moment() const { return db_->GetLatestSequenceNumber(); }

std::uint64_t Disk::oldest_moment_in_view() const {
  std::uint64_t views = 0;
  std::uint64_t oldest = 0;
  db_->GetIntProperty(rocksdb::DB::Properties::kNumSnapshots, &views);
  db_->GetIntProperty(rocksdb::DB::Properties::kOldestSnapshotSequence, &oldest);
  return views == 0 ? moment() : oldest;
}

DiskUse Disk::use() const {
  DiskUse use{.write_stalls = gate_->stalls()};
  db_->GetIntProperty(rocksdb::DB::Properties::kBlockCacheUsage, &use.block_cache);
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kSizeAllMemTables, &use.write_buffers);
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kTotalSstFilesSize, &use.tables);
  return use;
}

}  // namespace nearjoin
