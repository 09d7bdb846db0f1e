#pragma once

#include <algorithm>

#include "index/schemes/cost.h"
#include "index/schemes/plan.h"
#include "index/strings.h"

namespace nearjoin {

// Both a one-shot join and a map-reduce job are self-joins, but only the first can sweep.
enum class Use : std::uint8_t { stored, one_shot, map_reduce };

// A one-shot join holds the entries of a slice of its values at a time, about so many in a table.
inline double entries_in_a_slice(double values) { return std::max<double>(4 * values, 1 << 20); }

// What a plan is for.
struct Workload {
  Use use = Use::stored;
  std::uint64_t values = 0;  // distinct ones
  const Values& sample;      // may be empty, and the values then count as uniform
};

// The plan that is predicted to be fastest, among those of the algorithm that the settings ask for.
Plan choose_plan(const Settings& settings, const Workload& workload);

// Throws too_costly, with the predicted cost and a better choice, if the settings force an algorithm that
// cannot finish. Call it before the work starts.
void refuse_if_hopeless(const Settings& settings, const Workload& workload);

// Whether `candidate` is so much faster than `current` that building it pays.
bool is_worth_rebuilding(const Settings& settings, const Workload& workload, const Plan& current,
                         const Plan& candidate);

Forecast forecast(const Settings& settings, const Workload& workload);

}  // namespace nearjoin
