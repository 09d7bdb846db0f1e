#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "index/rows/rows.h"
#include "storage/snapshot.h"
#include "storage/writes.h"

namespace nearjoin {

// A named set of records with its index, groups and feed. Thread-safe. A write that returns is synced and in
// every later snapshot; one that throws or is cut by a crash leaves a prefix of its rows. Writes throw
// not_found once the collection is dropped.
class Collection {
 public:
  const std::string& name() const;

  // Never waits.
  Snapshot snapshot() const;

  StoreCounts store(const RowSet& rows, const StoreOptions& options, const OutcomeSink& sink,
                    const Interrupt& interrupt);

  // Returns how many of the ids were deleted; the rest are unknown, or repeats.
  std::uint64_t remove(const Strings& ids);

  // Returns true once the feed has moved past `seen` or the collection is dropped; false at the time-out.
  bool wait_for_change(const Snapshot& seen, std::chrono::milliseconds timeout) const;
};

}  // namespace nearjoin
