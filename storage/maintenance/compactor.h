#pragma once

#include <mutex>

#include "storage/maintenance/flusher.h"

namespace nearjoin::storage {

inline constexpr std::uint64_t kLeastWorthCompacting = 1 << 20;

// Says whether so much has changed that the collection is to be compacted once its writes pause.
bool needs_compacting(const Version& version);

// Frees the keyspaces that were erased and that no view of the disk has any more.
void compact_erased(Disk& disk);

// Decides when a collection's files are rewritten to give back the space of what was replaced or deleted.
// Thread-safe: compactions take turns.
class Compactor {
 public:
  Compactor(CollectionState& state, Flusher& flusher) : state_(state), flusher_(flusher) {}

  // Compacts once the writes have paused and enough has changed.
  void compact_if_due(const QueryContext& context);
  // Compacts now, as far as the disk has room for that.
  void make_room();
  // Deletes take room before they give any, so on a full disk they have to pause for a compaction now and
  // then.
  void make_room_if_deletes_need_it();

 private:
  // These need the lock.
  bool is_due();
  void compact(const QueryContext& context);
  void compact_as_room_allows();

  CollectionState& state_;
  Flusher& flusher_;
  Disk& disk_ = state_.shared().disk;
  std::mutex compacting_;
  Backlog::Clock::time_point last_busy_ = Backlog::Clock::now();  // when much was last written
  std::uint64_t uncompacted_when_busy_ = 0;
};

}  // namespace nearjoin::storage
