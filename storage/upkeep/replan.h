#pragma once

#include "base/query_context.h"
#include "formats/row/rows.h"
#include "storage/collection_state.h"

// A collection is planned again as it grows. The new index is built beside the old one while reads and writes
// go on, and takes its place in one write; a crash before that leaves the old one.
namespace nearjoin::storage {

// A new collection's plan is for this many values.
inline constexpr std::uint64_t kFirstPlanValues = 1000;

// Whether the collection has outgrown its plan, or its settings ask for another algorithm.
bool needs_replanning(const Version& version);

void replan(CollectionState& state, const QueryContext& context);

// Plans for rows that are about to arrive, if they dwarf what is there, so that they are indexed only once.
void replan_for_arrival(CollectionState& state, const formats::RowSet& rows, const QueryContext& context);

}  // namespace nearjoin::storage
