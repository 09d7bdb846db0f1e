#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/hash/hash_digits.h"
#include "formats/row/splitter.h"

namespace nearjoin::formats {

// Turns hashes, however they are written, into Hamming codes of one width.
class HashParser {
 public:
  // Without `bits`, the first hash sets the width.
  HashParser(std::optional<unsigned> bits, std::optional<Encoding> encoding);

  // The code, which lasts until the next call; empty for an empty value. Sets `problem` for a bad one.
  std::string_view parse(const RawValue& value, std::string& problem);

  // The width in use, and the one that the longest hash so far needs. Either is 0 until it is known.
  unsigned bits() const { return bits_; }
  unsigned bits_needed() const { return bits_needed_; }

 private:
  bool fit_to_width();

  unsigned bits_;
  Encoding encoding_;
  HashNumber number_;
  unsigned bits_needed_ = 0;
};

// Appends a code as full-width lower-case hex.
void append_hex(std::string& out, std::string_view code, unsigned bits);

}  // namespace nearjoin::formats
