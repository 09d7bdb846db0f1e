#pragma once

#include <cstdint>
#include <string>

#include "base/error.h"

namespace nearjoin::index {

inline constexpr std::uint64_t kLongestTtl = std::uint64_t{100} * 365 * 24 * 60 * 60;

[[noreturn]] inline void refuse_ttl() {
  refuse("⟦ttl⟧ must be a whole number of seconds up to " + std::to_string(kLongestTtl) +
         ", which is 100 years, or 0 for records that never expire");
}

}  // namespace nearjoin::index
