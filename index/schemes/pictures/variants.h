#pragma once

#include "index/schemes/keyed/key_generator.h"

// PDQ with transforms. A value is a list of 256-bit codes: a plain hash alone, or a picture's eight
// orientations, perhaps followed by the eight of what lies inside its border. The first of each eight is
// upright. The distance is the least between an upright code of either value and any code of the other.
// If both have a border and their insides are unrelated, the two wholes are not compared.
namespace nearjoin::index::pictures {

inline constexpr unsigned kPdqBits = 256;

std::unique_ptr<keyed::Verifier> verifier(const Settings& settings);
std::vector<SchemeFactory> schemes();

}  // namespace nearjoin::index::pictures
