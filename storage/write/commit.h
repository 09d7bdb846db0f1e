#pragma once

#include <span>

#include "index/search/paced_batches.h"
#include "storage/collection_state.h"
#include "storage/write/operation.h"

namespace nearjoin::storage {

// Carries out a prefix of the operations, exactly as if one followed another, in one atomic write, and then
// reports to their requests. The caller holds `state.writing`. Throws TooManyHits before anything has
// changed.
index::PacedBatches::Done commit(CollectionState& state, std::span<const Operation> operations,
                                 std::size_t most_hits, Sync sync);

}  // namespace nearjoin::storage
