#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "index/rows/input.h"

// What comes before the rows are read: a file's bytes become UTF-8 text.
namespace nearjoin {

using ByteSink = std::function<void(std::string_view)>;

// How a text is packed into bytes.
struct Packing {
  bool gzip = false;
  std::string charset;                   // UTF-8 if empty; a byte-order mark overrules it
  std::uint64_t max_bytes = UINT64_MAX;  // after decompression
};

// Hands the text to the sink as UTF-8, in small parts. Returns false instead if the bytes can be read as they
// are. What is invalid in its charset comes out as invalid UTF-8, so that the row that holds it is refused.
// Throws too_large, bad_request for broken gzip or an unknown charset, and bad_value for a file of no text.
bool decode(const ReadAt& bytes, const Packing& packing, const ByteSink& sink);

}  // namespace nearjoin
