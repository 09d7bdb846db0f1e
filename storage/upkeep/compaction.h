#pragma once

#include "base/query_context.h"
#include "storage/collection_state.h"

// When RocksDB's files are rewritten to give back the space of what was replaced, deleted or dropped.
namespace nearjoin::storage {

// Frees the owners that were erased and that no view of the disk has any more.
void compact_erased(SharedResources& shared);

// Compacts a collection once its writes have paused and enough has changed. One thread alone may call this.
void compact_if_due(CollectionState& state, const QueryContext& context);

// Compacts a collection now, as far as the disk has room for that.
void make_room(CollectionState& state);

// Deletes take room before they give any, so on a full disk they have to pause for a compaction now and then.
void make_room_if_deletes_need_it(CollectionState& state);

}  // namespace nearjoin::storage
