#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "base/error.h"
#include "index/model/fraction.h"
#include "index/model/settings.h"

namespace nearjoin::index {
namespace {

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

}  // namespace

Distance threshold_of_similarity(double similarity) {
  const bool in_range = similarity > 0 && similarity <= 1;  // which NaN is not
  if (!in_range) refuse("⟦similarity⟧ must be a number above 0 and at most 1, such as 0.8");
  const Distance least =
      rounded_up(shortest_decimal(std::max(similarity, kLeastSimilarity)), kMaxDenominator);
  return {least.denominator - least.numerator, least.denominator};
}

}  // namespace nearjoin::index
