#pragma once

#include <cstdint>

namespace nearjoin::inline base {

// The least that a program's --memory may be.
inline constexpr std::uint64_t kLeastMemory = std::uint64_t{16} << 20;

// Half of RAM, or of the tightest limit of the cgroups that hold this process if that is less.
std::uint64_t default_memory();

}  // namespace nearjoin::inline base
