#pragma once

#include <cstdint>
#include <vector>

namespace nearjoin::index::hamming {

// How many strings of `bits` bits lie at exactly, and within, `radius` of one.
double sphere_size(unsigned bits, unsigned radius);
double ball_size(unsigned bits, unsigned radius);

// Every word that has up to `radius` of its top `bits` bits set, and no other. Zero comes first.
std::vector<std::uint64_t> flip_masks(unsigned bits, unsigned radius);

// Visits those same strings around a centre, without listing them. Callers leave `from` at its default.
template <typename Visit>
void for_each_in_ball(std::uint64_t centre, unsigned bits, unsigned radius, const Visit& visit,
                      unsigned from = 0) {
  visit(centre);
  for (unsigned position = from; position < bits && radius > 0; ++position) {
    const std::uint64_t flipped = centre ^ std::uint64_t{1} << (63 - position);
    radius == 1 ? visit(flipped) : for_each_in_ball(flipped, bits, radius - 1, visit, position + 1);
  }
}

// The radii within which a ball scheme stores and probes keys of so many bits.
struct Balls {
  unsigned bits;
  unsigned stored_radius;
  unsigned probed_radius;
};

// Whether at most `most` bits are set; quick when `most` is small.
inline bool has_at_most(std::uint64_t word, unsigned most) {
  for (; most > 0 && word != 0; --most) word &= word - 1;
  return word == 0;
}

}  // namespace nearjoin::index::hamming
