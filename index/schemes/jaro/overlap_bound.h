#pragma once

#include <algorithm>
#include <cmath>

#include "index/kernels/jaro_winkler.h"
#include "index/schemes/keyed/verifier.h"

namespace nearjoin::index::jaro {

// How many code points two strings must have in common, in any order, to lie within a limit. If they have m,
// and the sizes a and b, then Jaro's distance is at least a third of (a - m) / a + (b - m) / b. The bounds
// are a little wider than any error of rounding, so they lose no pair.
class OverlapBound {
 public:
  // It holds for strings whose common prefix is no longer than `prefix`.
  OverlapBound(Distance limit, std::uint32_t prefix) {
    const double plain = std::min(as_number(limit), 1.0);
    const double with_prefix = std::min(plain * 10 / (10 - prefix), as_number(kWinklerCutoff));
    slack_ = 3 * (std::max(plain, with_prefix) + kMargin);
  }

  // The most that the two shares left over add up to.
  double slack() const { return slack_; }

  double least_overlap(double size, double other_size) const {
    return (2 - slack_) * size * other_size / (size + other_size);
  }
  // The most code points of the first string that the other can lack.
  std::uint32_t most_left_over(std::uint32_t size, std::uint32_t other_size) const {
    return static_cast<std::uint32_t>(std::clamp<double>(size - least_overlap(size, other_size), 0, size));
  }

  keyed::Sizes partners(std::uint32_t size) const {
    if (slack_ >= 1) return {1, kMaxValueSize};
    return {static_cast<std::uint32_t>(std::ceil(size * (1 - slack_))),
            static_cast<std::uint32_t>(std::min<double>(size / (1 - slack_), kMaxValueSize))};
  }

 private:
  static constexpr double kMargin = 1e-12;

  static double as_number(Distance distance) {
    return static_cast<double>(distance.numerator) / static_cast<double>(distance.denominator);
  }

  double slack_ = 0;
};

}  // namespace nearjoin::index::jaro
