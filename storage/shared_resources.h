#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "storage/budget.h"
#include "storage/disk/disk.h"

namespace nearjoin::storage {

// What a database's collections share.
struct SharedResources {
  SharedResources(const std::filesystem::path& folder, std::uint64_t memory, bool replicates,
                  DiskAccess access)
      : budget(memory, replicates), disk(folder, budget.disk, access) {}

  // Erased owners wait here for the compaction that frees their space, until no view of the disk has them.
  void note_erased(Owner owner);
  std::vector<Owner> take_erased();
  // In a write of its own.
  void erase(Owner owner);

  Budget budget;
  Disk disk;
  std::atomic<Owner> next_owner = 1;

 private:
  std::mutex mutex_;
  std::multimap<std::uint64_t, Owner> erased_;  // by the moment on disk
};

}  // namespace nearjoin::storage
