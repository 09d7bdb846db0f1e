#include "storage/disk/disk.h"

#include <rocksdb/db.h>

#include "storage/disk/rocks.h"

namespace nearjoin {
namespace {

class StallCounter final : public rocksdb::EventListener {
 public:
  explicit StallCounter(std::atomic<std::uint64_t>& stalls) : stalls_(stalls) {}

  void OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) override {
    if (info.condition.prev == rocksdb::WriteStallCondition::kNormal) ++stalls_;
  }

 private:
  std::atomic<std::uint64_t>& stalls_;
};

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

Disk::Disk(const std::filesystem::path& folder, const DiskOptions& options) {
  const std::vector<rocksdb::ColumnFamilyOptions> tuning = family_options(options);
  std::vector<rocksdb::ColumnFamilyDescriptor> families;
  families.reserve(tuning.size());
  for (std::size_t i = 0; i < tuning.size(); ++i) families.emplace_back(kFamilyNames[i], tuning[i]);

  rocksdb::DBOptions settings = database_options(options);
  settings.listeners.push_back(std::make_shared<StallCounter>(write_stalls_));
  rocksdb::DB* opened = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(settings, folder, families, &handles_, &opened);
  db_.reset(opened);
  check(status);
}

Disk::~Disk() {
  // Emptying the write buffers lets RocksDB delete its log. If it fails, the log still has everything.
  db_->Flush({}, handles_).PermitUncheckedError();
  for (rocksdb::ColumnFamilyHandle* handle : handles_)
    db_->DestroyColumnFamilyHandle(handle).PermitUncheckedError();
}

void Disk::write(Batch& batch, Sync sync) {
  if (batch.bytes() == 0) return;
  rocksdb::WriteOptions options;
  options.sync = sync == Sync::yes;
  check(db_->Write(options, batch.batch_.get()));
}

void Disk::compact(Owner owner) {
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

DiskUse Disk::use() const {
  DiskUse use{.write_stalls = write_stalls_};
  db_->GetIntProperty(rocksdb::DB::Properties::kBlockCacheUsage, &use.block_cache);
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kSizeAllMemTables, &use.write_buffers);
  db_->GetAggregatedIntProperty(rocksdb::DB::Properties::kTotalSstFilesSize, &use.tables);
  return use;
}

}  // namespace nearjoin
