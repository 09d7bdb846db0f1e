#include "storage/kv/write_gate.h"

#include <rocksdb/convenience.h>
#include <spdlog/spdlog.h>

#include <future>
#include <optional>
#include <thread>

#include "base/error.h"
#include "storage/kv/empty_tables.h"
#include "storage/kv/reserve_files.h"
#include "storage/kv/rocks.h"

namespace nearjoin::storage {
namespace {

constexpr std::chrono::milliseconds kBetweenRecoveries{50};
constexpr std::chrono::milliseconds kPause{2};

std::uint64_t current_log(rocksdb::DB& db) {
  std::unique_ptr<rocksdb::LogFile> log;
  check(db.GetCurrentWalFile(&log));
  return log->LogNumber();
}

std::unique_ptr<rocksdb::Env> guarded(const rocksdb::Env& files) {
  return rocksdb::NewCompositeEnv(forgiving_empty_tables(drawing_on_reserves(files.GetFileSystem())));
}

// A job that has failed goes on for a second.
bool is_at_work(rocksdb::DB& db) {
  std::uint64_t flushes = 0;
  std::uint64_t compactions = 0;
  db.GetIntProperty(rocksdb::DB::Properties::kNumRunningFlushes, &flushes);
  db.GetIntProperty(rocksdb::DB::Properties::kNumRunningCompactions, &compactions);
  return flushes + compactions > 0;
}

bool has_flush_waiting_idly(rocksdb::DB& db) {
  std::uint64_t pending = 0;
  db.GetAggregatedIntProperty(rocksdb::DB::Properties::kMemTableFlushPending, &pending);
  return pending > 0 && !is_at_work(db);
}

// If a write fails between the scheduling of a flush and its start, RocksDB never runs it, and Resume() waits
// for ever. Then this ends RocksDB's background work for good, and returns nothing.
std::optional<rocksdb::Status> resume(rocksdb::DB& db) {
  constexpr std::chrono::milliseconds kBetweenLooks{100};
  constexpr unsigned kMostIdleLooks = 30;
  std::future<rocksdb::Status> resumed = std::async(std::launch::async, [&] { return db.Resume(); });
  for (unsigned idle = 0; idle < kMostIdleLooks; idle = has_flush_waiting_idly(db) ? idle + 1 : 0) {
    if (resumed.wait_for(kBetweenLooks) == std::future_status::ready) return resumed.get();
  }
  rocksdb::CancelAllBackgroundWork(&db);
  return std::nullopt;
}

// Keeps that from happening, nearly always: a failure takes effect only when its listeners have returned.
void let_scheduled_flush_start(const rocksdb::Env& env) {
  for (unsigned left = 20; left > 0 && env.GetThreadPoolQueueLen(rocksdb::Env::HIGH) > 0; --left)
    std::this_thread::sleep_for(5 * kPause);
  std::this_thread::sleep_for(5 * kPause);
}

}  // namespace

WriteGate::WriteGate(const rocksdb::Env* files, std::shared_ptr<Reserve> reserve)
    : own_env_(files != nullptr ? guarded(*files) : nullptr), reserve_(std::move(reserve)) {}

rocksdb::Env* WriteGate::env() const {
  // Never freed, like RocksDB's own: the threads that use it belong to the process, not to one database.
  static rocksdb::Env* const usual = guarded(*rocksdb::Env::Default()).release();
  return own_env_ ? own_env_.get() : usual;
}

void WriteGate::write(rocksdb::DB& db, const rocksdb::WriteOptions& options, rocksdb::WriteBatch& batch) {
  std::shared_lock lock(writing_);
  while (has_failed_) {
    lock.unlock();
    require_open(db);
    lock.lock();
  }
  const auto persist = [&](const auto& attempt) {
    rocksdb::Status status;
    while ((status = attempt()).IsIncomplete()) {
      if (reserve_->is_exhausted()) throw_disk_full();
      std::this_thread::sleep_for(kPause);
    }
    check(status);
  };
  if (may_be_empty_) {
    rocksdb::WriteOptions unlogged;
    unlogged.disableWAL = true;
    unlogged.no_slowdown = options.no_slowdown;
    persist([&] { return db.Delete(unlogged, Key(kUnusedTable, 0).bytes()); });
    may_be_empty_ = false;
  }
  persist([&] { return db.Write(options, &batch); });
}

void WriteGate::require_open(rocksdb::DB& db) {
  if (!recover(db)) throw_if_failed();
}

void WriteGate::throw_if_failed() {
  if (!has_failed_) return;
  const std::scoped_lock lock(noting_);
  if (is_shut_ && failure_.IsNoSpace())
    throw Error(ErrorCode::disk_full, "the disk was full; free some space and restart nearjoind");
  check(failure_);
}

void WriteGate::flush(rocksdb::DB& db, const std::vector<rocksdb::ColumnFamilyHandle*>& families) {
  require_open(db);
  if (!reserve_->admit(Claim::drop, 0, 0)) throw_disk_full();
  const auto switch_logs = [&] {
    rocksdb::FlushOptions at_once;
    at_once.wait = false;
    at_once.allow_write_stall = true;
    const std::scoped_lock lock(writing_);
    return has_failed_ ? rocksdb::Status::OK() : db.Flush(at_once, families);
  };
  rocksdb::Status switched;
  while ((switched = switch_logs()).IsTryAgain()) {  // writes are stalled
    if (reserve_->is_exhausted()) throw_disk_full();
    std::this_thread::sleep_for(25 * kPause);
  }
  check(switched);
  std::uint64_t unflushed = 1;
  for (unsigned left = 2000; left > 0 && unflushed > 0 && !has_failed_; --left) {
    std::this_thread::sleep_for(kPause);
    db.GetAggregatedIntProperty(rocksdb::DB::Properties::kNumImmutableMemTable, &unflushed);
  }
  require_open(db);
  if (unflushed > 0 && reserve_->is_exhausted()) throw_disk_full();
}

bool WriteGate::recover(rocksdb::DB& db) {
  if (!has_failed_) return true;
  const std::scoped_lock lock(writing_);
  const auto now = std::chrono::steady_clock::now();
  if (!has_failed_ || is_shut_ || now < next_recovery_) return !has_failed_;
  next_recovery_ = now + kBetweenRecoveries;
  // If a flush fails while Resume() waits for earlier jobs, RocksDB forgets the next one.
  if (is_at_work(db) || !reserve_->admit(Claim::upkeep, 0, 0)) return false;
  if (log_has_failed_) failed_log_ = current_log(db);
  log_has_failed_ = has_failed_ = false;
  if (const auto resumed = resume(db); resumed && !resumed->ok()) {
    note(*resumed);
  } else if (!resumed || current_log(db) == failed_log_) {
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

void WriteGate::OnTableFileCreationStarted(const rocksdb::TableFileCreationBriefInfo& info) {
  const bool compacts = info.reason == rocksdb::TableFileCreationReason::kCompaction;
  announce_table(compacts ? Reserve::Writer::compaction : Reserve::Writer::flush);
}

void WriteGate::OnMemTableSealed(const rocksdb::MemTableInfo& /*info*/) { may_be_empty_ = true; }

void WriteGate::OnBackgroundError(rocksdb::BackgroundErrorReason reason, rocksdb::Status* failure) {
  // A compaction without room has harmed nothing. RocksDB tries it again, and writes need not stop.
  if (reason == rocksdb::BackgroundErrorReason::kCompaction && failure->IsNoSpace()) {
    *failure = rocksdb::Status::OK();
    return;
  }
  if (reason == rocksdb::BackgroundErrorReason::kWriteCallback) log_has_failed_ = true;
  if (!has_failed_) let_scheduled_flush_start(*env());
  note(*failure);
}

void WriteGate::OnErrorRecoveryBegin(rocksdb::BackgroundErrorReason /*reason*/, rocksdb::Status /*failure*/,
                                     bool* automatic) {
  *automatic = false;
}

}  // namespace nearjoin::storage
