#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "base/query_context.h"
#include "storage/collection.h"
#include "storage/replicas/options.h"
#include "storage/state/feed_end.h"

namespace rocksdb {
class Env;
}

namespace nearjoin::storage {

class Backups;
class ChangeLog;
class LocalCopy;
class LocalSlices;
class SliceHolders;

inline constexpr std::size_t kMaxCollections = 100'000;

// What a collection is, and how much it holds.
struct CollectionSummary {
  std::string name;
  std::uint64_t records = 0;
  std::uint64_t groups = 0;
  std::uint64_t links = 0;
  std::function<index::Settings()> settings;  // reads them, and may be called only during the visit
  formats::ColumnSet unusual_columns = 0;
};

struct DatabaseOptions {
  std::filesystem::path folder;
  std::uint64_t memory = std::uint64_t{1} << 30;  // all that a Budget shares out
  RebalancerOptions rebalancing;
  rocksdb::Env* env = nullptr;      // RocksDB's way to the files, if not the usual one
  ChangeLog* log = nullptr;         // makes it a node of a cluster
  SliceHolders* holders = nullptr;  // lets a node lack slices
  // Records expire by this. It must be thread-safe.
  std::function<std::chrono::system_clock::time_point()> clock = std::chrono::system_clock::now;
};

// A data folder and its collections. Thread-safe; any call may wait for the disk. It must outlive every
// Collection and Snapshot that came from it.
class Database {
 public:
  // Makes the folder if need be. Throws if another process has it open, or a newer format wrote it, or
  // if it is a node's and there is no log.
  explicit Database(const DatabaseOptions& options);
  ~Database();

  // Returns true if the collection is new. Throws bad_request for a bad name, and conflict if the collection
  // exists with other settings than its algorithm and ttl, which may change, or if there are too many.
  bool create(const std::string& name, const index::Settings& settings, Ticket* ticket = nullptr);

  // All four throw not_found. Finding opens the collection if it is closed, and throws overloaded if there is
  // no memory for that. It stays open while the result is held.
  std::shared_ptr<Collection> find(const std::string& name) const;
  // Never waits.
  void check_exists(const std::string& name) const;
  // Holding this does not keep the collection open.
  std::shared_ptr<const FeedEnd> feed_end(const std::string& name) const;
  void drop(const std::string& name, Ticket* ticket = nullptr);

  // Visits the collections in order of name, and opens only those that have overdue records.
  void list(const std::function<void(const CollectionSummary&)>& visit) const;

  // Throws the error that storing a record would meet now, such as disk_full.
  void check_writable() const;

  Statistics statistics() const;
  Backups& backups();
  LocalCopy& local_copy();
  LocalSlices& local_slices();
  // A front end leases from this what its requests hold.
  MemoryPool& working_memory();

  // Returns an existing folder on the same disk for temporary files, emptied on opening.
  std::filesystem::path scratch_folder() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace nearjoin::storage
