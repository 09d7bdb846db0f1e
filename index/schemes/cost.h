#pragma once

#include <vector>

#include "index/settings.h"

namespace nearjoin {

// The cost of joining distinct values with each other in one map, shuffle and reduce.
struct Cost {
  Algorithm algorithm = Algorithm::naive;
  double map = 0;            // keys that one value is sent to
  double communication = 0;  // the same, for all values
  double comparisons = 0;    // of one value with another, over all reducers
  double reducers = 0;       // keys under which some value is stored
  bool skyline = false;      // no other algorithm is as cheap in the first three, and cheaper in one
};

struct Forecast {
  Algorithm chosen = Algorithm::naive;
  std::vector<Cost> costs;  // of each algorithm that fits the metric
};

}  // namespace nearjoin
