#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

namespace nearjoin::index {

// A distance or an inclusive threshold, as an exact fraction. Metrics that count bits or edits leave the
// denominator at 1.
struct Distance {
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 1;

  bool is_zero() const { return numerator == 0; }
  // The bits or edits, for a metric that counts those.
  std::uint32_t whole() const { return std::min<std::uint64_t>(numerator, UINT32_MAX); }

  friend std::weak_ordering operator<=>(Distance a, Distance b) {
    return __uint128_t{a.numerator} * b.denominator <=> __uint128_t{b.numerator} * a.denominator;
  }
  friend bool operator==(Distance a, Distance b) { return std::is_eq(a <=> b); }
};

// No two values are further apart.
inline constexpr Distance kAnyDistance{UINT64_MAX};

}  // namespace nearjoin::index
