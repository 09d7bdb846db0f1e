#pragma once

#include "storage/collection_state.h"

namespace nearjoin::storage {

// Moves every delta into its primary and its replica, splitting the ranges that have grown, and then erases
// the journal that the primaries now cover. It goes in short steps, between which commits go on.
void flush(CollectionState& state);

// Holds a writer up while the deltas are over their share of memory, or of the room on disk.
void flush_if_over_budget(CollectionState& state);

// On opening: puts what the journal holds back into the deltas.
void replay_journal(CollectionState& state);

}  // namespace nearjoin::storage
