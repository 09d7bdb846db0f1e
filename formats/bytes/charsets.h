#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/bytes/read_at.h"

// What comes before the rows are read: a file's bytes become UTF-8 text.
namespace nearjoin::formats {

// How a text is packed into bytes.
struct Packing {
  bool gzip = false;
  std::string charset;                   // UTF-8 if empty; a byte-order mark overrules it
  std::uint64_t max_bytes = UINT64_MAX;  // after decompression
};

// Hands the text to the sink as UTF-8, in small parts, and returns the charset that it was in, for
// InputOptions::charset. Returns nothing instead if the bytes can be read as they are. What is invalid in its
// charset comes out as invalid UTF-8, so that the row that holds it is refused.
// Throws too_large, bad_request for broken gzip or an unknown charset, and bad_value for a file of no text.
std::optional<std::string> decode(const ReadAt& bytes, const Packing& packing, const ByteSink& sink);

// The way back, into a charset that decode() returned. The sink that it returns takes whole characters of
// UTF-8. An empty part ends a run of them, which some charsets must know.
ByteSink encoder(const std::string& charset, ByteSink sink);

// Its name for a Content-Type.
std::string charset_label(const std::string& charset);

}  // namespace nearjoin::formats
