#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "base/error.h"
#include "index/model/settings.h"

namespace nearjoin::index {
namespace {

struct Fraction {
  __uint128_t numerator;
  __uint128_t denominator;
};

constexpr std::uint32_t kMaxDenominator = std::numeric_limits<std::uint32_t>::max();

// Any similarity below it has the same threshold, and from it on the decimal fits a Fraction.
constexpr double kLeastSimilarity = 1e-10;

Fraction shortest_decimal(double number) {
  std::array<char, 32> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr;
  Fraction decimal{static_cast<unsigned>(digits[0] - '0'), 1};
  for (const char* digit = &digits[2]; digit < end; ++digit)
    decimal = {decimal.numerator * 10 + (*digit - '0'), decimal.denominator * 10};
  return decimal;
}

// The smallest fraction that is no less and whose denominator fits. Two bounds close in by turns, along the
// continued fraction; each keeps its gap to the wanted number, times both denominators.
Fraction rounded_up(Fraction wanted) {
  struct Bound : Fraction {
    __uint128_t gap;
  };
  const auto approach = [](Bound& bound, const Bound& other, __uint128_t most_steps) {
    const __uint128_t steps = std::min(most_steps, (kMaxDenominator - bound.denominator) / other.denominator);
    bound.numerator += steps * other.numerator;
    bound.denominator += steps * other.denominator;
    bound.gap -= steps * other.gap;
  };
  Bound below{{0, 1}, wanted.numerator};
  Bound above{{1, 1}, wanted.denominator - wanted.numerator};
  while (above.gap > 0 && below.denominator + above.denominator <= kMaxDenominator) {
    approach(below, above, (below.gap - 1) / above.gap);
    approach(above, below, above.gap / below.gap);
  }
  return {above.numerator, above.denominator};
}

}  // namespace

Distance threshold_of_similarity(double similarity) {
  const bool in_range = similarity > 0 && similarity <= 1;  // which NaN is not
  if (!in_range) refuse("⟦similarity⟧ must be a number above 0 and at most 1, such as 0.8");
  const Fraction least = rounded_up(shortest_decimal(std::max(similarity, kLeastSimilarity)));
  return {static_cast<std::uint64_t>(least.denominator - least.numerator),
          static_cast<std::uint64_t>(least.denominator)};
}

}  // namespace nearjoin::index
