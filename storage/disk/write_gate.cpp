#include "storage/disk/write_gate.h"

#include <spdlog/spdlog.h>

#include "index/error.h"
#include "storage/disk/rocks.h"

namespace nearjoin {
namespace {

constexpr std::chrono::milliseconds kBetweenRecoveries{50};

std::uint64_t current_log(rocksdb::DB& db) {
  std::unique_ptr<rocksdb::LogFile> log;
  check(db.GetCurrentWalFile(&log));
  return log->LogNumber();
}

}  // namespace

void WriteGate::write(rocksdb::DB& db, const rocksdb::WriteOptions& options, rocksdb::WriteBatch& batch) {
  recover(db);
  const std::shared_lock lock(mutex_);
  if (is_shut_) throw Error(ErrorCode::disk_full, "the disk was full; free some space and restart nearjoind");
  if (may_be_empty_) {
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    check(db.Delete(unlogged, Key(kUnusedSpace, 0).bytes()));
    may_be_empty_ = false;
  }
  check(db.Write(options, &batch));
}

void WriteGate::recover(rocksdb::DB& db) {
  if (!has_failed_) return;
  const std::scoped_lock lock(mutex_);
  if (!has_failed_ || std::chrono::steady_clock::now() < next_recovery_) return;
  if (log_has_failed_) failed_log_ = current_log(db);
  log_has_failed_ = has_failed_ = false;
  if (db.Resume().ok()) {
    is_shut_ = current_log(db) == failed_log_;
    if (!is_shut_) spdlog::info("RocksDB writes again");
  } else {
    has_failed_ = true;
    next_recovery_ = std::chrono::steady_clock::now() + kBetweenRecoveries;
  }
}

void WriteGate::OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) {
  if (info.condition.prev == rocksdb::WriteStallCondition::kNormal) ++stalls_;
}

void WriteGate::OnMemTableSealed(const rocksdb::MemTableInfo& /*info*/) { may_be_empty_ = true; }

void WriteGate::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* failure) {
  // RocksDB calls it fatal if there is no room for a new log, though nothing has changed by then.
  if (failure->IsNoSpace() && failure->severity() > rocksdb::Status::kHardError)
    *failure = rocksdb::Status(*failure, rocksdb::Status::kHardError);
  if (reason == rocksdb::BackgroundErrorReason::kWriteCallback) log_has_failed_ = true;
  has_failed_ = true;
}

void WriteGate::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*failure*/,
                                     bool* automatic) {
  *automatic = false;
}

}  // namespace nearjoin
