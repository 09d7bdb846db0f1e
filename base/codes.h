#pragma once

// A code is a hash of some number of bits, held in little-endian 64-bit words whose unused bits are zero.
namespace nearjoin::inline base {

inline constexpr unsigned kMaxBits = 4096;

constexpr unsigned words_for(unsigned bits) { return (bits + 63) / 64; }

}  // namespace nearjoin::inline base
