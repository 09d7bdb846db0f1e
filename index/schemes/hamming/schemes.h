#pragma once

#include "index/schemes/scheme_factory.h"

// The algorithms for Hamming distance, a file each.
namespace nearjoin::index::hamming {

SchemeFactory naive();
SchemeFactory ball1();
SchemeFactory ball2();
SchemeFactory splitting();
SchemeFactory anchors();
SchemeFactory multi_index();

inline std::vector<SchemeFactory> schemes() {
  return {naive(), ball1(), ball2(), splitting(), anchors(), multi_index()};
}

// No two codes lie further apart than their width.
inline unsigned radius_of(const Settings& settings) {
  return std::min(settings.threshold.whole(), settings.bits);
}

}  // namespace nearjoin::index::hamming
