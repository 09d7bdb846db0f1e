#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/query_context.h"
#include "index/join/one_shot.h"
#include "storage/collection.h"
#include "storage/replicas/options.h"

namespace rocksdb {
class Env;
}

namespace nearjoin::storage {

class Backups;

inline constexpr std::size_t kMaxCollections = 10'000;

struct DatabaseOptions {
  std::filesystem::path folder;
  std::uint64_t memory = std::uint64_t{1} << 30;  // all that a Budget shares out
  RebalancerOptions rebalancing;
  rocksdb::Env* env = nullptr;  // RocksDB's way to the files, if not the usual one
};

// A data folder and its collections. Thread-safe; any call may wait for the disk. It must outlive every
// Collection, Snapshot and OneShot that came from it.
class Database {
 public:
  // Makes the folder if need be. Throws if another process has it open, or a newer format wrote it.
  explicit Database(const DatabaseOptions& options);
  ~Database();

  // Returns true if the collection is new. Throws bad_request for a bad name, and conflict if the collection
  // exists with other settings than its algorithm, which may change, or if there are too many.
  bool create(const std::string& name, const index::Settings& settings);

  // Both throw not_found. Finding never waits.
  std::shared_ptr<Collection> find(const std::string& name) const;
  void drop(const std::string& name);

  // Lists them in order of name.
  std::vector<std::shared_ptr<Collection>> list() const;

  // Throws the error that storing a record would meet now, such as disk_full.
  void check_writable() const;

  Statistics statistics() const;
  Backups& backups();
  // A front end leases from this what its requests hold.
  MemoryPool& working_memory();

  // Runs in memory if there is room, and otherwise through a temporary collection.
  std::unique_ptr<index::OneShot> one_shot(const index::Settings& settings, const formats::RowSet& rows,
                                           QueryContext context);

  // Returns an existing folder on the same disk for temporary files, emptied on opening.
  std::filesystem::path scratch_folder() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace nearjoin::storage
