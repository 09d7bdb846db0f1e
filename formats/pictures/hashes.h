#pragma once

#include <string>
#include <vector>

#include "formats/pictures/grey.h"

// The perceptual hashes, in hex. Each shrinks a picture to a small square, takes the low frequencies of its
// cosine transform, and sets a bit for each that is above their median.
namespace nearjoin::formats {

std::string phash_of(const Grey& grey);

// Gives the PDQ hash of each of the eight orientations, the upright one first.
std::vector<std::string> pdq_of(const Grey& grey);

// Whether PDQ's measure of quality is under 50. There is then too little to see for a hash to mean anything.
bool is_flat(const Grey& grey);

}  // namespace nearjoin::formats
