#pragma once

#include <optional>
#include <string_view>

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// Reads a JSON number or word, with all its digits; simdjson would refuse the numbers that it cannot hold.
// Python's NaN counts as null, and its Infinity as a number too large to hold. Returns nothing for any other
// text.
std::optional<RawValue> json_literal(std::string_view text);

}  // namespace nearjoin::formats
