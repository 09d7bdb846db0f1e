#pragma once

#include "index/join/spilled_rows.h"

// The joins of OneShot, for rows that do not fit in memory.
namespace nearjoin::index::spilled {

// Gets two values, each by the first row that has it.
using MatchSink = std::function<void(SpilledRows::Row left, SpilledRows::Row right, Distance)>;

// Finds each pair of distinct values once, the older on the left.
void self_join(const OneShot& join, SpilledRows& rows, const MatchSink& sink);

void pairs(const OneShot& join, const formats::RowSet& set, const PairSink& sink);
void groups(const OneShot& join, const formats::RowSet& set, const GroupSink& sink, Cohesion cohesion,
            std::uint64_t memory_for_pairs);
void cross(const OneShot& join, const formats::RowSet& left_set, const formats::RowSet& right_set,
           const PairSink& sink);

}  // namespace nearjoin::index::spilled
