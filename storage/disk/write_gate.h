#pragma once

#include <rocksdb/db.h>
#include <rocksdb/listener.h>

#include <atomic>
#include <chrono>
#include <shared_mutex>

namespace nearjoin {

// All writes pass through here, so that they can go on after a full disk. RocksDB then stops writing, and its
// own recovery waits for more room than a small disk has. Thread-safe.
//
// Resuming replaces a log that failed only if some write buffer holds an entry, and RocksDB aborts if it
// writes to that log again. So the gate keeps an entry there, and stays shut if the log is not replaced all
// the same.
class WriteGate final : public rocksdb::EventListener {
 public:
  // Throws as check() does.
  void write(rocksdb::DB& db, const rocksdb::WriteOptions& options, rocksdb::WriteBatch& batch);
  // Does nothing unless RocksDB has failed.
  void recover(rocksdb::DB& db);

  // The times that RocksDB began to slow or stop writes.
  std::uint64_t stalls() const { return stalls_; }

 private:
  void OnStallConditionsChanged(const rocksdb::WriteStallInfo& info) override;
  void OnMemTableSealed(const rocksdb::MemTableInfo& info) override;
  void OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* failure) override;
  void OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason reason, rocksdb::Status failure,
                            bool* automatic) override;

  std::atomic<std::uint64_t> stalls_ = 0;
  std::atomic<bool> may_be_empty_ = true;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> log_has_failed_ = false;

  std::shared_mutex mutex_;  // shared by writes; a recovery holds it alone
  std::chrono::steady_clock::time_point next_recovery_;
  std::uint64_t failed_log_ = 0;
  bool is_shut_ = false;
};

}  // namespace nearjoin
