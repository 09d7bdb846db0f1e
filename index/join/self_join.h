#pragma once

#include <functional>

#include "index/error.h"
#include "index/schemes/planner.h"
#include "index/schemes/scheme.h"

namespace nearjoin {

// Gets pairs a few at a time, on the caller's thread, as hits whose query and ref are positions among the
// values, in either order.
using JoinSink = std::function<void(std::span<const Hit>)>;

// Finds each pair of distinct values within the threshold once, on all threads. Throws too_costly.
void self_join(const Settings& settings, ValueSpan values, const Interrupt& interrupt, const JoinSink& sink);

// The two halves of that, for those who want to watch.
Plan plan_self_join(const Settings& settings, ValueSpan values);
// The map step: visits each table of the scheme, with the values posted under their positions. A large table
// comes in several shares of its keys, so that only one of them is in memory at a time.
void for_each_share(const Scheme& scheme, ValueSpan values, const Interrupt& interrupt,
                    const std::function<void(unsigned number, KeyShare, const Table&)>& visit);

}  // namespace nearjoin
