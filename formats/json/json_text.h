#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// How far the JSON value at the start of a text reaches, going by quotes and brackets alone.
struct JsonExtent {
  enum class End : std::uint8_t { closed, cut_short, broken };

  End end = End::cut_short;
  std::size_t size = 0;
  std::uint64_t line_ends = 0;
};

// The text lies in a Window and is not empty. A number or a word that reaches the end of the text counts as
// cut short.
JsonExtent json_extent(std::string_view text);

// Reads a JSON number or word, with all its digits; simdjson would refuse the numbers that it cannot hold.
// Python's NaN counts as null, and its Infinity as a number too large to hold. Returns nothing for any other
// text.
std::optional<RawValue> json_literal(std::string_view text);

}  // namespace nearjoin::formats
