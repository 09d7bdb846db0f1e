#pragma once

#include <cstdint>
#include <vector>

namespace nearjoin::hamming {

// How many strings of `bits` bits lie at exactly, and within, `radius` of one.
double sphere_size(unsigned bits, unsigned radius);
double ball_size(unsigned bits, unsigned radius);

// Every word that has up to `radius` of its top `bits` bits set, and no other. Zero comes first.
std::vector<std::uint64_t> flip_masks(unsigned bits, unsigned radius);

// Whether at most `most` bits are set; quick when `most` is small.
inline bool has_at_most(std::uint64_t word, unsigned most) {
  for (; most > 0; --most) word &= word - 1;
  return word == 0;
}

}  // namespace nearjoin::hamming
