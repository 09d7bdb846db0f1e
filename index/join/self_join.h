#pragma once

#include <functional>

#include "base/query_context.h"
#include "index/join/one_shot.h"
#include "index/schemes/planner.h"
#include "index/search/hit_pool.h"

namespace nearjoin::index {

// Gets pairs a few at a time, on the caller's thread, as hits whose query and ref are positions among the
// values, in either order.
using JoinSink = std::function<void(std::span<const Hit>)>;

// Finds each pair of distinct values within the threshold once, on all threads. Its tables and hits take
// about `memory` at most, besides what it keeps for each value. Throws too_costly.
void self_join(const Settings& settings, ValueSpan values, const QueryContext& context, const JoinSink& sink,
               std::uint64_t memory = kUnboundedMemory);

// Adds each pair of the values to the pool from both sides, with `first_ref` plus a value's position as its
// ref. It picks the algorithm itself, whatever the settings force.
void add_self_join(Settings settings, ValueSpan values, Ref first_ref, HitPool& pool,
                   std::uint64_t memory = kUnboundedMemory);

// For how many of a scheme's tables the join holds a sweep at once.
unsigned tables_at_once();
// The `memory` that lets the join go at full speed, for so many values of so many bytes in all.
std::uint64_t memory_to_self_join(const Settings& settings, std::uint64_t values, std::uint64_t bytes);

// Distinct values, wherever they lie. They can be read any number of times, in batches that are not empty.
struct ValueBatches {
  std::uint64_t count = 0;
  std::function<void(const std::function<void(ValueSpan)>& visit)> read;
};
ValueBatches batches_of(ValueSpan values);

// The join's own plan, for counting its cost.
Plan plan_self_join(const Settings& settings, const ValueBatches& values);

}  // namespace nearjoin::index
