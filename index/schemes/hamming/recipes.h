#pragma once

#include "index/schemes/recipe.h"

// The algorithms for Hamming distance, a file each.
namespace nearjoin::hamming {

extern const Recipe kNaive;
extern const Recipe kBall1;
extern const Recipe kBall2;
extern const Recipe kSplitting;
extern const Recipe kAnchors;
extern const Recipe kMultiIndex;

// No two codes lie further apart than their width.
inline unsigned radius_of(const Settings& settings) {
  return std::min(settings.threshold.numerator, settings.bits);
}

}  // namespace nearjoin::hamming
