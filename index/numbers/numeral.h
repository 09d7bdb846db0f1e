#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace nearjoin::index {

// The exact number sign × 0.digits × 10^exponent, for comparing. Unlike a Decimal, it may be of any length.
struct Numeral {
  int sign = 0;
  std::int64_t exponent = 0;
  std::string digits;  // with no zero at either end

  // Reads a number as programs write it, such as -12, 007, .5 or 1.5e3. Gives nothing for any other text.
  static std::optional<Numeral> read(std::string_view text);

  bool operator==(const Numeral&) const = default;
  std::strong_ordering operator<=>(const Numeral& other) const;
};

}  // namespace nearjoin::index
