#pragma once

#include <string_view>
#include <vector>

namespace nearjoin::index {

// The cost of joining distinct values with each other in one map, shuffle and reduce.
struct Cost {
  std::string_view algorithm;
  double map = 0;            // keys that one value is sent to
  double communication = 0;  // the same, for all values
  double comparisons = 0;    // of one value with another, over all reducers
  double reducers = 0;       // keys under which some value is stored
  bool skyline = false;      // no other algorithm is as cheap in the first three, and cheaper in one

  // An algorithm may leave some values, such as long strings, to another. The figures cover both.
  std::string_view fallback;
  double fallback_share = 0;  // of the values

  std::string_view algorithm_that_runs() const { return fallback_share > 0.5 ? fallback : algorithm; }
};

struct Forecast {
  std::string_view chosen;  // the algorithm that serves most of the values
  std::vector<Cost> costs;  // of each algorithm that fits the metric
};

}  // namespace nearjoin::index
