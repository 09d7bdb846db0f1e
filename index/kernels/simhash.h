#pragma once

#include <cstdint>
#include <span>

namespace nearjoin::index {

// Each bit is set if more than half of the hashes set it. They are the XXH3-64 of a text's distinct tokens.
// Codes are stored, so this can never change.
std::uint64_t simhash(std::span<const std::uint64_t> hashes);

}  // namespace nearjoin::index
