#pragma once

#include "index/numbers/decimal.h"
#include "index/schemes/keyed/key_generator.h"

// The score and the index of values that are decimals (index/numbers/decimal.h), as numbers and dates are.
namespace nearjoin::index::numbers {

// Measures the difference, or under a similarity the relative difference.
std::unique_ptr<keyed::Verifier> verifier(const Settings& settings);

std::vector<SchemeFactory> schemes();

// A radius, whose denominator is a power of ten, as the decimal that it is.
Decimal decimal_of(Distance radius);

}  // namespace nearjoin::index::numbers
