#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>

#include "base/query_context.h"
#include "index/search/paced_batches.h"
#include "storage/collection_state.h"
#include "storage/write/operation.h"

namespace nearjoin::storage {

// Lets concurrent writers share a commit and its fsync: whoever finds no commit under way leads the next one,
// for all who wait.
class WriteQueue {
 public:
  explicit WriteQueue(CollectionState& state);

  // Commits all the operations, which belong to one request. Other writers get a turn between commits.
  void write(std::span<const Operation> operations, const QueryContext& context);

 private:
  struct Waiter {
    std::span<const Operation> operations;
    std::size_t done = 0;
    std::condition_variable wake;
  };

  std::size_t delete_some(std::span<const Operation> operations);
  std::size_t commit_some(std::span<const Operation> operations);
  void lead(std::unique_lock<std::mutex>& lock);

  CollectionState& state_;
  std::mutex mutex_;
  std::deque<Waiter*> waiting_;  // the first one leads
  index::PacedBatches pace_;     // the leader's
};

}  // namespace nearjoin::storage
