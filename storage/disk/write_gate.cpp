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

rocksdb::Status try_room(const rocksdb::DB& db) {
  constexpr std::size_t kBytes = 256 << 10;
  const std::string trial = db.GetName() + "/ROOM";
  rocksdb::Status fits = rocksdb::WriteStringToFile(db.GetEnv(), std::string(kBytes, 'x'), trial);
  db.GetEnv()->DeleteFile(trial).PermitUncheckedError();
  return fits;
}

}  // namespace

void WriteGate::write(rocksdb::DB& db, const rocksdb::WriteOptions& options, rocksdb::WriteBatch& batch) {
  std::shared_lock lock(writing_);
  while (has_failed_) {
    lock.unlock();
    require_open(db);
    lock.lock();
  }
  if (may_be_empty_) {
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    check(db.Delete(unlogged, Key(kUnusedSpace, 0).bytes()));
    may_be_empty_ = false;
  }
  check(db.Write(options, &batch));
}

void WriteGate::require_room(rocksdb::DB& db) {
  require_open(db);
  check(try_room(db));
}

void WriteGate::require_open(rocksdb::DB& db) {
  if (recover(db)) return;
  const std::scoped_lock lock(noting_);
  if (is_shut_ && failure_.IsNoSpace())
    throw Error(ErrorCode::disk_full, "the disk was full; free some space and restart nearjoind");
  check(failure_);
}

bool WriteGate::recover(rocksdb::DB& db) {
  if (!has_failed_) return true;
  const std::scoped_lock lock(writing_);
  const auto now = std::chrono::steady_clock::now();
  if (!has_failed_ || is_shut_ || now < next_recovery_) return !has_failed_;
  next_recovery_ = now + kBetweenRecoveries;
  if (!try_room(db).ok()) return false;
  if (log_has_failed_) failed_log_ = current_log(db);
  log_has_failed_ = has_failed_ = false;
  if (const rocksdb::Status resumed = db.Resume(); !resumed.ok()) {
    note(resumed);
  } else if (current_log(db) == failed_log_) {
    has_failed_ = is_shut_ = true;
  } else {
    spdlog::info("RocksDB writes again");
  }
  return !has_failed_;
}

void WriteGate::note(const rocksdb::Status& failure) {
  const std::scoped_lock lock(noting_);
  failure_ = failure;
  if (failure.severity() > rocksdb::Status::kHardError) is_shut_ = true;
  has_failed_ = true;
}

void WriteGate::OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) {
  if (info.condition.prev == rocksdb::WriteStallCondition::kNormal) ++stalls_;
}

void WriteGate::OnMemTableSealed(const rocksdb::MemTableInfo& /*info*/) { may_be_empty_ = true; }

void WriteGate::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* failure) {
  if (reason == rocksdb::BackgroundErrorReason::kWriteCallback) log_has_failed_ = true;
  note(*failure);
}

void WriteGate::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*failure*/,
                                     bool* automatic) {
  *automatic = false;
}

}  // namespace nearjoin
