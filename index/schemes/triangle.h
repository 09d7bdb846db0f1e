#pragma once

#include <algorithm>
#include <cmath>

#include "index/schemes/scheme_factory.h"

namespace nearjoin::index {

// The naive join's reducers. A value of group g is stored along row g, at (g, j) for each j >= g, and probes
// column g, at (i, g) for each i <= g. So two groups meet at exactly one reducer.
struct Triangle {
  unsigned groups = 1;

  unsigned group_of(std::uint64_t word) const { return (mix(word ^ word >> 32) >> 32) * groups >> 32; }

  template <typename Visit>
  void for_each_stored(unsigned group, Visit visit) const {
    for (unsigned column = group; column < groups; ++column) visit(key(group, column));
  }

  // Outside a self-join nobody comes from the other side, so the later groups are met on the diagonal.
  template <typename Visit>
  void for_each_probed(unsigned group, bool in_self_join, Visit visit) const {
    for (unsigned row = 0; row < (in_self_join ? group + 1 : groups); ++row)
      visit(key(row, std::max(row, group)));
  }

  // The same reducers, numbered from 0 column by column, for a join that runs them apart.
  static unsigned cell_of(unsigned group, unsigned other) {
    return Triangle{std::max(group, other)}.cells() + std::min(group, other);
  }
  static unsigned column_of(unsigned cell) {
    unsigned column = 0;
    while (cell_of(0, column + 1) <= cell) ++column;
    return column;
  }
  unsigned cells() const { return groups * (groups + 1) / 2; }

  Cost cost(double values) const {
    const double reducers = groups * (groups + 1.0) / 2;
    return {.map = static_cast<double>(groups),
            .comparisons = values * std::max(values - 1, 0.0) * reducers / groups / groups,
            .reducers = reducers};
  }

 private:
  static std::uint64_t mix(std::uint64_t word) { return word * 0xd6e8feb86659fd93; }
  static std::uint64_t key(unsigned row, unsigned column) { return mix(std::uint64_t{row} << 32 | column); }
};

// The largest triangle that the settings' reducers hold. A stored index is not cut.
inline Triangle plan_triangle(const Planning& planning) {
  const double most = std::min(planning.values * planning.values + 1, 1e15);
  const double reducers = std::clamp(static_cast<double>(planning.settings.reducers), 1.0, most);
  return {planning.use == Use::stored ? 1 : static_cast<unsigned>((std::sqrt(8 * reducers + 1) - 1) / 2)};
}

}  // namespace nearjoin::index
