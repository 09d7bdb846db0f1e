#pragma once

#include <mutex>

#include "storage/state/collection_state.h"

namespace nearjoin::storage {

// Moves a collection's deltas into their primaries and replicas, and then erases the journal that the
// primaries now cover. A flush goes in short steps, between which commits go on. Thread-safe: flushes take
// turns.
class Flusher {
 public:
  explicit Flusher(CollectionState& state) : state_(state) {}

  // The context is checked once this flush has its turn, and between its steps. Stopping loses nothing.
  void flush(const QueryContext& context = {});
  // This is for a collection that is being opened, whose journal is replayed only as far as `end`.
  void flush_replayed(CommitNumber end);
  // Flushes if the writes have paused, the deltas have half their memory, or the journal is long.
  void flush_if_due(const QueryContext& context);
  // Holds a writer up while the deltas are over their share of memory, or of the room on disk. Throws
  // overloaded if the budget stays overdrawn.
  void flush_if_over_budget();

 private:
  void flush_locked(const QueryContext& context, std::optional<CommitNumber> end = {});

  CollectionState& state_;
  std::mutex flushing_;
};

}  // namespace nearjoin::storage
