#pragma once

#include <rocksdb/db.h>
#include <rocksdb/listener.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <shared_mutex>

#include "storage/kv/reserve.h"

namespace nearjoin::storage {

// All writes pass through here, so that they can go on after RocksDB has met a full disk and stopped writing.
// The reserve prevents that, except where a file system reports the lack of room only when a file is synced.
// RocksDB's own recovery waits for more room than a small disk has. Thread-safe.
//
// Debian's RocksDB aborts if it writes to a log that has failed, or tries again to switch logs after that has
// failed. Resuming replaces the log only if some write buffer holds an entry. So the gate keeps an entry
// there, resumes only when there is room, and stays shut until a restart if either goes wrong all the same.
// It does so too if resuming waits for a flush that RocksDB has forgotten.
class WriteGate final : public rocksdb::EventListener {
 public:
  // Null stands for the usual way to the files. A database that is only read needs no reserve.
  WriteGate(const rocksdb::Env* files, std::shared_ptr<Reserve> reserve);
  // RocksDB must use this in place of `files`.
  rocksdb::Env* env() const;

  // These throw as check() does. With `no_slowdown`, a write waits out a stall only while RocksDB has room.
  void write(rocksdb::DB& db, const rocksdb::WriteOptions& options, rocksdb::WriteBatch& batch);
  // Call this before anything else that writes.
  void require_open(rocksdb::DB& db);
  // Never waits, because it does not try to resume.
  void throw_if_failed();
  // Switches logs while no write can fail, so that a compaction need not. Waits a while for the flushes.
  void flush(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families);

  // Says whether it is open, after trying to resume if it was not.
  bool recover(rocksdb::DB& db);

  // Counts the times that RocksDB began to slow or stop writes.
  std::uint64_t stalls() const { return stalls_; }

 private:
  void note(const rocksdb::Status& failure);

  void OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) override;
  void OnTableFileCreationStarted(const rocksdb::TableFileCreationBriefInfo& info) override;
  void OnMemTableSealed(const rocksdb::MemTableInfo& info) override;
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* failure) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason reason, rocksdb::Status failure,
                            bool* automatic) override;

  std::unique_ptr<rocksdb::Env> own_env_;
  std::shared_ptr<Reserve> reserve_;
  std::atomic<std::uint64_t> stalls_ = 0;
  std::atomic<bool> may_be_empty_ = true;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> log_has_failed_ = false;
  std::atomic<bool> is_shut_ = false;

  std::shared_mutex writing_;  // a recovery holds it alone
  std::chrono::steady_clock::time_point next_recovery_;
  std::uint64_t failed_log_ = 0;

  std::mutex noting_;
  rocksdb::Status failure_;  // the latest
};

}  // namespace nearjoin::storage
