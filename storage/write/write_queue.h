#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "formats/row/rows.h"
#include "storage/maintenance/compactor.h"
#include "storage/write/operation.h"

namespace nearjoin::storage {

// Lets concurrent writers share a commit and its fsync: whoever finds no commit under way leads the next one,
// for all who wait.
class WriteQueue {
 public:
  // `durability` says whether commits are synced.
  WriteQueue(CollectionState& state, Flusher& flusher, Compactor& compactor, Sync durability);

  // Both commit all that they are given, in batches between which other writers get a turn.
  StoreCounts store(const formats::RowSet& rows, const StoreOptions& options, const OutcomeSink& sink,
                    const QueryContext& context);
  // Takes an id for each record to remove, or two for each link. Returns how many of those changed.
  std::uint64_t write_by_id(Action action, const Strings& ids);

 private:
  struct Waiter {
    std::span<const Operation> operations;
    std::size_t done = 0;
    std::condition_variable wake;
  };

  // The operations belong to one request, and the context has its lease.
  void write(std::span<const Operation> operations, const QueryContext& context);
  std::size_t delete_some(std::span<const Operation> operations, const QueryContext& context);
  std::size_t commit_some(std::span<const Operation> operations, const QueryContext& context);
  void lead(std::unique_lock<std::mutex>& lock, const QueryContext& context);
  std::size_t commit_prefix(std::span<const Operation> operations, const QueryContext& context);

  CollectionState& state_;
  Flusher& flusher_;
  Compactor& compactor_;
  Sync durability_;
  std::mutex mutex_;
  std::deque<Waiter*> waiting_;  // the first one leads
  index::PacedBatches pace_;     // the leader's
};

}  // namespace nearjoin::storage
