#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

namespace nearjoin {

class DataFolder;
class Disk;

struct Backup {
  std::string name;            // the time in UTC
  std::filesystem::path path;  // absolute; a data folder of its own
  std::uint64_t bytes = 0;     // of its files, most of which it shares with the database
};

// The checkpoints in a data folder. Each is there whole or not at all. Thread-safe.
class Backups {
 public:
  Backups(const DataFolder& folder, Disk& disk) : folder_(folder), disk_(disk) {}

  // Holds every write that was acknowledged before the call. Reads and writes go on meanwhile.
  Backup make();
  // Oldest first.
  std::vector<Backup> list() const;
  // Throws not_found, or conflict if a server has it open.
  void remove(const std::string& name);

 private:
  const DataFolder& folder_;
  Disk& disk_;
  mutable std::mutex mutex_;
};

}  // namespace nearjoin
