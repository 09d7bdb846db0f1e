#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/strings.h"
#include "formats/row/input_options.h"

namespace nearjoin::formats {

// A hash as the number that its digits spell.
struct HashNumber {
  std::array<std::uint64_t, kMaxBits / 64> words;  // little-endian; only the first `size` are set
  std::size_t size = 0;
  std::size_t digits = 0;  // as written; for base64, bytes
  std::size_t bits = 0;    // what the digits have room for; for decimal, what the number needs
  bool negative = false;
};

// Returns false if the text is not in the encoding. If `bits` comes out above kMaxBits, the words are not
// set.
bool decode_hash(std::string_view text, Encoding encoding, HashNumber& number);

// Returns how many digits the largest hash of this width has.
std::size_t digits_for(unsigned bits, Encoding encoding);

}  // namespace nearjoin::formats
