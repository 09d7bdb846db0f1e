#pragma once

#include <span>

#include "storage/collection_state.h"
#include "storage/ranges.h"

// Making and dropping replicas, of key ranges, record ranges and the graph's partitions alike.
namespace nearjoin::storage {

// Reads the primaries without holding anything up. A range that is written meanwhile is left for next time.
// Returns the bytes that it made.
std::uint64_t make_replicas(CollectionState& state, std::span<const RangeStatus> ranges);

void drop_replicas(CollectionState& state, std::span<const RangeStatus> ranges);

}  // namespace nearjoin::storage
