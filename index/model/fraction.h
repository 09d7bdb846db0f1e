#pragma once

#include <algorithm>
#include <cstdint>

#include "index/model/distance.h"

namespace nearjoin::index {

// A fraction that may be too fine for a Distance.
struct Fraction {
  __uint128_t numerator;
  __uint128_t denominator;
};

// Gives the smallest fraction that is no less and whose denominator fits, for one in (0, 1]. Two bounds close
// in by turns, along the continued fraction; each keeps its gap to the wanted number, times both
// denominators.
inline Distance rounded_up(Fraction wanted, std::uint64_t max_denominator) {
  struct Bound : Fraction {
    __uint128_t gap;
  };
  const auto approach = [&](Bound& bound, const Bound& other, __uint128_t most_steps) {
    const __uint128_t steps = std::min(most_steps, (max_denominator - bound.denominator) / other.denominator);
    bound.numerator += steps * other.numerator;
    bound.denominator += steps * other.denominator;
    bound.gap -= steps * other.gap;
  };
  Bound below{{0, 1}, wanted.numerator};
  Bound above{{1, 1}, wanted.denominator - wanted.numerator};
  while (above.gap > 0 && below.denominator + above.denominator <= max_denominator) {
    approach(below, above, (below.gap - 1) / above.gap);
    approach(above, below, above.gap / below.gap);
  }
  return {static_cast<std::uint64_t>(above.numerator), static_cast<std::uint64_t>(above.denominator)};
}

}  // namespace nearjoin::index
