#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "index/tables/table.h"
#include "storage/disk/claim.h"
#include "storage/disk/keys.h"
#include "storage/disk/sync_mark.h"

namespace rocksdb {
class ColumnFamilyHandle;
class DB;
class Env;
class Snapshot;
class WriteBatch;
}  // namespace rocksdb

// RocksDB, as the rest of storage sees it: spaces of numbered values. Failures are thrown as Error.
namespace nearjoin::storage {

struct DiskOptions {
  std::uint64_t block_cache = 0;
  std::uint64_t write_buffers = 0;
};

enum class DiskMode : std::uint8_t {
  read_write,
  read_only,
  salvage,  // read only, without the index's files, and with the log as far as it is intact
};

struct DiskAccess {
  DiskMode mode = DiskMode::read_write;
  rocksdb::Env* env = nullptr;  // RocksDB's way to the files, if not the usual one
};

// A write that is not synced still survives a crash of the process, and power loss keeps a prefix of all
// writes.
enum class Sync : std::uint8_t { no, yes };

struct DiskUse {
  std::uint64_t block_cache = 0;
  std::uint64_t write_buffers = 0;
  std::uint64_t tables = 0;
  std::uint64_t write_stalls = 0;
};

class Disk;
class OpenDatabase;
class Reserve;
class WriteGate;

// Changes that take effect together.
class Batch {
 public:
  explicit Batch(const Disk& disk);
  ~Batch();

  void put(Space space, std::uint64_t position, std::string_view value);
  // Lays an encoded run over a table's page, without reading it.
  void merge(Space space, std::uint64_t position, std::string_view run);
  void erase(Space space, std::uint64_t position);
  // Also raises the claim to that of a drop.
  void erase_owner(Owner owner);

  std::size_t bytes() const;

  Claim claim = Claim::growth;
  std::uint64_t bytes_to_follow = 0;  // that flushes will write for this batch and those before it

 private:
  friend class Disk;
  const Disk& disk_;
  std::unique_ptr<rocksdb::WriteBatch> batch_;
};

// The database as it stood at one moment. Thread-safe.
class DiskView final : public index::PageSource {
 public:
  explicit DiskView(const Disk& disk);
  ~DiskView() override;
  DiskView(const DiskView&) = delete;
  DiskView& operator=(const DiskView&) = delete;

  std::optional<std::string> get(Space space, std::uint64_t position,
                                 index::CachePolicy cache = index::CachePolicy::lookup) const;

  // Visits, in order, those of the ascending positions that exist, each with its place in the list.
  void get_many(Space space, std::span<const std::uint64_t> positions, index::CachePolicy cache,
                const std::function<void(std::size_t, std::string_view)>& visit) const;

  // Visits the positions from `from` on, until the visitor returns false.
  void scan(Space space, std::uint64_t from,
            const std::function<bool(std::uint64_t, std::string_view)>& visit) const;

  void read_pages(std::uint64_t table_id, std::span<const std::uint64_t> pages, index::CachePolicy cache,
                  const Visitor& visit) const override;

  // Every owner that has a key, in order.
  std::vector<Owner> owners() const;

 private:
  const Disk& disk_;
  const rocksdb::Snapshot* snapshot_;
};

class Disk {
 public:
  // Throws if a file is damaged, or if synced writes are missing.
  Disk(const std::filesystem::path& folder, const DiskOptions& options, DiskAccess access);
  ~Disk();

  // Throws disk_full, with nothing written, if there is no room for the batch's claim.
  void write(Batch& batch, Sync sync);
  // Throws the error that a write of new data would meet now. It is cheap, and writes nothing.
  void check_writable();
  // Whether new data is being refused for lack of room.
  bool is_full() const;
  // The disk's free space and the reserve together.
  std::uint64_t room() const;

  // Until this is called, every write may use the reserve, so that the database can open on a full disk.
  void start_serving();
  // Makes running and later compactions return at once, and ends any wait for room.
  void stop_serving();
  // Fits the reserve to the data, and starts RocksDB's writes again if they have stopped. Call it regularly.
  void maintain();

  // Into a folder that does not exist yet. Files are linked if it is on the same disk, and otherwise copied.
  void checkpoint(const std::filesystem::path& folder);
  void verify_checksums() const;
  // Only a salvage opens a folder that has.
  bool has_lost_writes() const;

  // Empties the write buffers, which frees the logs.
  void flush();
  // Rewrites an owner's files, which merges each page's runs and frees what was erased. Takes long.
  void compact(Owner owner);
  // Deletes the files that hold nothing but an erased owner, which takes no room. No view may have the owner.
  void delete_files_of(Owner owner);

  // Moments rise with each write.
  std::uint64_t moment() const;
  std::uint64_t oldest_moment_in_view() const;

  DiskUse use() const;

 private:
  friend class Batch;
  friend class DiskView;

  void resize_reserve();
  rocksdb::ColumnFamilyHandle* handle(Family family) const {
    return handles_[static_cast<std::size_t>(family)];
  }

  std::shared_ptr<Reserve> reserve_;  // null if it is read only
  std::shared_ptr<WriteGate> gate_;
  std::unique_ptr<OpenDatabase> open_;
  rocksdb::DB* db_;
  std::vector<rocksdb::ColumnFamilyHandle*> handles_;
  std::optional<SyncMark> sync_mark_;  // unless it is read only
};

}  // namespace nearjoin::storage
