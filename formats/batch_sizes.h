#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/row/rows.h"

namespace nearjoin::formats {

// A caller that asks for few rows has little memory, so large rows come fewer still: a batch ends at so many
// bytes for each row that was asked for.
inline constexpr std::size_t kBatchBytesForARow = 128;

// The bytes at which a sample of values ends, if they have so many in all. Planning holds a few copies of it.
constexpr std::uint64_t sample_bytes(std::uint64_t all) {
  return std::clamp<std::uint64_t>(all / 32, kSampleBytes / 2, kSampleBytes);
}

}  // namespace nearjoin::formats
