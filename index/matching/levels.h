#pragma once

#include <algorithm>
#include <vector>

#include "index/matching/model.h"

namespace nearjoin::index::matching {

// How a kind of field's closeness is cut into levels. Level 0 lies below the first edge, and the last is
// equality.
struct Levels {
  std::vector<double> edges;
  std::vector<double>
      slips;             // how the levels are spread in a match, if the field was not replaced altogether
  std::size_t near = 0;  // the first level that counts as agreement
  double trust = 1;      // that matches agree in such a field at all

  std::size_t size() const { return slips.size(); }
  std::size_t top() const { return edges.size(); }
  std::size_t of(float closeness) const {
    return std::ranges::upper_bound(edges, closeness + 1e-6) - edges.begin();
  }
};

inline const Levels& levels_of(Kind kind) {
  // In the order of the kinds.
  static const std::vector<Levels> all{
      {{0.7, 0.8, 0.88, 0.94, 1}, {0, 0.01, 0.04, 0.08, 0.12, 0.75}, 3},
      {{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1},
       {0, 0.002, 0.004, 0.008, 0.016, 0.03, 0.05, 0.08, 0.12, 0.14, 0.55},
       7},
      {{0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1}, {0, 0.01, 0.03, 0.06, 0.1, 0.1, 0.1, 0.15, 0.45}, 5, 0.3},
      {{0.5, 0.65, 0.8, 0.9, 1}, {0, 0.01, 0.02, 0.04, 0.13, 0.8}, 3},
      {{0.5, 0.65, 0.76, 0.86, 1}, {0, 0.01, 0.03, 0.06, 0.15, 0.75}, 3},
      {{0}, {0, 1}, 1, 0.1},
      {{0.4, 0.6, 0.75, 0.87, 0.97, 1}, {0, 0.01, 0.03, 0.06, 0.1, 0.1, 0.7}, 5, 0.3},
      {{-366, -31, -3, 0}, {0, 0.04, 0.04, 0.04, 0.88}, 3},
  };
  return all[static_cast<std::size_t>(kind)];
}

}  // namespace nearjoin::index::matching
