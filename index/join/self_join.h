#pragma once

#include <functional>

#include "base/query_context.h"
#include "index/schemes/planner.h"
#include "index/search/hit_pool.h"

namespace nearjoin::index {

// Gets pairs a few at a time, on the caller's thread, as hits whose query and ref are positions among the
// values, in either order.
using JoinSink = std::function<void(std::span<const Hit>)>;

// Finds each pair of distinct values within the threshold once, on all threads. Throws too_costly.
void self_join(const Settings& settings, ValueSpan values, const QueryContext& context, const JoinSink& sink);

// Adds each pair of the values to the pool from both sides, with `first_ref` plus a value's position as its
// ref. It picks the algorithm itself, whatever the settings force.
void add_self_join(Settings settings, ValueSpan values, Ref first_ref, HitPool& pool);

// For how many of a scheme's tables the join holds a sweep at once.
unsigned tables_at_once();
// About the most that the join's tables take, for so many values of so many bytes in all.
std::uint64_t memory_of_a_slice(std::uint64_t values, std::uint64_t bytes);

// These are the first steps of a join, which counting its cost must repeat.
Plan plan_self_join(const Settings& settings, ValueSpan values);
// Sorts the values by rank. Returns where each one was, or nothing if none moved.
std::vector<std::uint32_t> put_in_order(const Scheme& scheme, std::vector<std::string_view>& values);

}  // namespace nearjoin::index
