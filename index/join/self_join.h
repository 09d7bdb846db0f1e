#pragma once

#include <functional>

#include "index/error.h"
#include "index/schemes/planner.h"
#include "index/schemes/scheme.h"

namespace nearjoin {

// Gets pairs a few at a time, as hits whose query and ref are positions among the values, in either order.
// Calls come from any thread, one at a time.
using JoinSink = std::function<void(std::span<const Hit>)>;

// Finds each pair of distinct values within the threshold once, on all threads.
void self_join(const Settings& settings, ValueSpan values, const Interrupt& interrupt, const JoinSink& sink);

// Up to kSampleSize of the values, drawn at random but the same each time.
Values sample_of(ValueSpan values);

}  // namespace nearjoin
