#pragma once

#include <cstddef>
#include <string_view>

// A picture's value is a text that starts with its plain hash. Further hashes follow in hex, each after a
// colon:
//
//   HASH:TURNED...     the other seven orientations, and then all eight of what lies inside a plain border
//   HASH:exact:DIGEST  for a picture that matches only its exact copy; the digest is as wide as the hash
//
// Values are stored and exported, so their form can never change.
namespace nearjoin::formats {

inline constexpr char kVariantMark = ':';
inline constexpr std::string_view kExactMark = ":exact:";
inline constexpr std::size_t kOrientations = 8;

}  // namespace nearjoin::formats
