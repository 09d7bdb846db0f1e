#include "index/schemes/hamming/ball.h"

#include <algorithm>
#include <bit>

namespace nearjoin::index::hamming {
namespace {

// Sizes stop growing here, far past anything that can be run, so that their products stay finite.
constexpr double kAstronomical = 1e100;

}  // namespace

double sphere_size(unsigned bits, unsigned radius) {
  if (radius > bits) return 0;
  double size = 1;
  for (unsigned i = 0; i < std::min(radius, bits - radius) && size < kAstronomical; ++i) {
    size = size * (bits - i) / (i + 1);
  }
  return std::min(size, kAstronomical);
}

double ball_size(unsigned bits, unsigned radius) {
  double sphere = 1;
  double ball = 1;
  for (unsigned i = 0; i < std::min(radius, bits) && ball < kAstronomical; ++i) {
    sphere = sphere * (bits - i) / (i + 1);
    ball += sphere;
  }
  return std::min(ball, kAstronomical);
}

std::vector<std::uint64_t> flip_masks(unsigned bits, unsigned radius) {
  std::vector<std::uint64_t> masks{0};
  std::size_t sphere_begin = 0;
  for (unsigned flips = 0; flips < std::min(radius, bits); ++flips) {
    const std::size_t sphere_end = masks.size();
    for (std::size_t i = sphere_begin; i < sphere_end; ++i) {
      // Each mask grows only by bits below its lowest, so none is made twice.
      for (unsigned bit = 64 - bits; bit < static_cast<unsigned>(std::countr_zero(masks[i])); ++bit) {
        masks.push_back(masks[i] | std::uint64_t{1} << bit);
      }
    }
    sphere_begin = sphere_end;
  }
  return masks;
}

}  // namespace nearjoin::index::hamming
