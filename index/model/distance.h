#pragma once

#include <compare>
#include <cstdint>

namespace nearjoin::index {

// A distance or an inclusive threshold, as an exact fraction. Metrics that count bits or edits leave the
// denominator at 1.
struct Distance {
  std::uint32_t numerator = 0;
  std::uint32_t denominator = 1;

  bool is_zero() const { return numerator == 0; }

  friend std::weak_ordering operator<=>(Distance a, Distance b) {
    return std::uint64_t{a.numerator} * b.denominator <=> std::uint64_t{b.numerator} * a.denominator;
  }
  friend bool operator==(Distance a, Distance b) { return std::is_eq(a <=> b); }
};

}  // namespace nearjoin::index
