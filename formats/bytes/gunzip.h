#pragma once

#include <cstdint>

#include "formats/bytes/charsets.h"

namespace nearjoin::formats {

// Decompresses one gzip member after another. Throws bad_request if they are broken, and too_large if they
// hold more than `max_bytes`.
void gunzip(const ReadAt& bytes, std::uint64_t max_bytes, const ByteSink& sink);

}  // namespace nearjoin::formats
