#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "index/model/distance.h"

namespace nearjoin::index {

// The exact number digits × 10^exponent.
struct Decimal {
  static constexpr int kMostDigits = 38;
  static constexpr int kMostMagnitude = 300;  // a number other than zero is from 1e-300 to below 1e301

  __int128_t digits = 0;
  int exponent = 0;

  bool operator==(const Decimal&) const = default;
};

// The one form of a number in which its digits end in no zero.
Decimal reduced(Decimal number);

// A number as a value. Equal numbers have equal bytes. These are stored, so they can never change.
void write_decimal(Decimal number, std::string& value);
Decimal decimal_in(std::string_view value);

// A distance that does not fit is rounded up, to 19 digits and 19 decimals at most. A threshold is such a
// decimal too, so rounding takes no distance across one.
inline constexpr int kDecimalsOfADistance = 19;

// Gives kAnyDistance if the difference is over 1e19.
Distance difference(Decimal one, Decimal other);
// One minus the smaller over the larger; 1 if their signs differ.
Distance relative_difference(Decimal one, Decimal other);

// The floor of number / unit, modulo the modulus. The unit is positive.
std::uint64_t quotient_modulo(Decimal number, Decimal unit, std::uint64_t modulus);

// Is off by less than 20 units in the last place, and by the same on every machine.
double approximately(Decimal number);

}  // namespace nearjoin::index
