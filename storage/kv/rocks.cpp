#include "storage/kv/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/merge_operator.h>
#include <rocksdb/table.h>
#include <rocksdb/write_buffer_manager.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <deque>

#include "base/error.h"
#include "storage/kv/empty_tables.h"

namespace nearjoin::storage {
namespace {

// As much again may be on its way to disk. Smaller buffers would only make RocksDB thrash.
std::size_t write_buffer_size(const DiskOptions& options) {
  return std::max<std::size_t>(options.write_buffers / 2, 2 << 20);
}

constexpr std::uint64_t kMostLevelBytes = 64 << 20;

// The size of the logs and of the first level. On a small disk it is less, so that the reserve can hold what
// one flush or compaction writes.
std::uint64_t level_bytes(std::uint64_t capacity) {
  return std::clamp<std::uint64_t>(capacity / 64, 128 << 10, kMostLevelBytes);
}

// This replaces RocksDB's own log file, whose writer aborts the process once the disk has been full.
class ServerLog final : public rocksdb::Logger {
 public:
  ServerLog() : Logger(rocksdb::ERROR_LEVEL) {}

  // Reads no member, so RocksDB's threads touch nothing that closing frees.
  rocksdb::InfoLogLevel GetInfoLogLevel() const override { return rocksdb::ERROR_LEVEL; }
  using Logger::Logv;
  void Logv(const char* format, va_list arguments) override {
    std::array<char, 1024> line{};
    std::vsnprintf(line.data(), line.size(), format, arguments);
    spdlog::error("RocksDB: {}", line.data());
  }
  void LogHeader(const char* /*format*/, va_list /*arguments*/) override {}
};

// A page is one run, and each operand is a newer run to lay over it.
class RunMerger final : public rocksdb::MergeOperator {
 public:
  const char* Name() const override { return "nearjoin.runs"; }

  bool FullMergeV2(const MergeOperationInput& input, MergeOperationOutput* output) const override {
    return merge(input.existing_value, input.operand_list, index::Tombstones::drop, output->new_value);
  }

  bool PartialMergeMulti(const rocksdb::Slice& /*key*/, const std::deque<rocksdb::Slice>& operands,
                         std::string* merged, rocksdb::Logger* /*logger*/) const override {
    return merge(nullptr, {operands.begin(), operands.end()}, index::Tombstones::keep, *merged);
  }

 private:
  // Room for a run of up to so many entries.
  class Scratch {
   public:
    Scratch(std::size_t entries, unsigned width)
        : bytes_(std::make_unique_for_overwrite<char[]>(entries * index::entry_bytes(width))),
          space_{bytes_.get(), bytes_.get() + entries * width * 8} {}

    index::Run merge(index::Run older, index::Run newer, index::Tombstones tombstones) {
      if (older.width != newer.width) throw Error(ErrorCode::internal, "runs of two widths");
      return {space_.words, space_.tags, index::merge_runs(older, newer, tombstones, space_), newer.width};
    }

   private:
    std::unique_ptr<char[]> bytes_;
    index::RunSpace space_;
  };

  // Newer runs are the smaller, so they are merged first. RocksDB must not see an exception.
  static bool merge(const rocksdb::Slice* page, const std::vector<rocksdb::Slice>& operands,
                    index::Tombstones tombstones, std::string& out) try {
    const auto run_in = [](const rocksdb::Slice& bytes) { return index::decode_run(bytes.ToStringView()); };
    index::Run merged = run_in(operands.back());
    const index::Run below = page != nullptr ? run_in(*page) : index::Run{.width = merged.width};
    std::size_t entries = below.count;
    for (const rocksdb::Slice& operand : operands) entries += run_in(operand).count;
    std::array buffers{Scratch(entries, merged.width), Scratch(entries - below.count, merged.width)};
    for (std::size_t i = operands.size() - 1; i > 0; --i)
      merged = buffers[i % 2].merge(run_in(operands[i - 1]), merged, index::Tombstones::keep);
    if (page != nullptr || (tombstones == index::Tombstones::drop && merged.tombstones() > 0))
      merged = buffers[0].merge(below, merged, tombstones);
    out.clear();
    index::encode_run(merged, out);
    return true;
  } catch (const Error&) {
    return false;
  }
};

}  // namespace

void throw_disk_full() {
  throw Error(ErrorCode::disk_full,
              "the disk is full; free some space, or delete records, collections or backups, and try again");
}

void check(const rocksdb::Status& status) {
  if (status.ok()) return;
  if (status.IsNoSpace()) throw_disk_full();
  if (status.IsCorruption()) {
    throw Error(ErrorCode::internal, "stored data is damaged; restore a backup, or " +
                                         remedy(Remedy::reindex) + ". RocksDB says: " + status.ToString());
  }
  throw Error(ErrorCode::internal, "RocksDB failed: " + status.ToString());
}

rocksdb::DBOptions database_options(const DiskOptions& options, std::uint64_t capacity) {
  rocksdb::DBOptions db;
  // The default would skip all that follows a damaged record of the log, and say nothing.
  db.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  // The reader of an open table takes some kilobytes outside the block cache.
  const std::uint64_t readers = std::clamp<std::uint64_t>(options.block_cache >> 15, 256, 1 << 20);
  db.max_open_files = static_cast<int>(std::min<rlim_t>(files.rlim_cur / 4, readers));
  db.write_buffer_manager = std::make_shared<rocksdb::WriteBufferManager>(write_buffer_size(options));
  db.max_total_wal_size = level_bytes(capacity);  // bounds the time to reopen after a crash
  db.avoid_flush_during_shutdown = true;          // Disk flushes, unless writing has failed
  db.fail_if_options_file_error = false;          // a full disk must open, and nothing reads that file
  db.max_background_jobs = 2;
  db.info_log = std::make_shared<ServerLog>();
  db.allow_fallocate = false;  // it would hold tens of megabytes of a nearly full disk
  db.max_manifest_file_size = level_bytes(capacity) / 4;
  db.stats_dump_period_sec = 0;
  db.stats_persist_period_sec = 0;
  return db;
}

std::vector<rocksdb::ColumnFamilyOptions> family_options(const DiskOptions& options, std::uint64_t capacity) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = rocksdb::NewLRUCache(options.block_cache, 3);
  table.checksum = rocksdb::kXXH3;
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;

  rocksdb::ColumnFamilyOptions common;
  common.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  common.merge_operator = std::make_shared<RunMerger>();
  common.table_properties_collector_factories = {watch_for_empty_tables()};
  common.compression = rocksdb::kNoCompression;
  common.write_buffer_size = write_buffer_size(options);
  common.target_file_size_base = level_bytes(capacity) / 4;
  common.max_bytes_for_level_base = level_bytes(capacity);
  common.max_compaction_bytes = 4 * level_bytes(capacity);
  common.level_compaction_dynamic_level_bytes = true;
  // One compaction takes all of level 0, so on a small disk few files may gather there.
  const bool is_small = level_bytes(capacity) < kMostLevelBytes;
  common.level0_file_num_compaction_trigger = is_small ? 2 : 8;
  // The reserve holds room to flush the write buffers, whose size RocksDB tells in whole blocks.
  common.arena_block_size = (is_small ? 32 : 256) << 10;
  common.level0_slowdown_writes_trigger = 40;
  common.level0_stop_writes_trigger = 80;

  std::vector families(kFamilyNames.size(), common);
  families[static_cast<std::size_t>(Family::records)].compression = rocksdb::kLZ4Compression;
  return families;
}

}  // namespace nearjoin::storage
