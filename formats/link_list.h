#pragma once

#include <functional>

#include "formats/input.h"

namespace nearjoin::formats {

// Reads links: JSON rows or a table with the fields a and b, or lines of two ids. Hands them over in batches
// of up to 16,384, where link i joins ends[2 * i] and ends[2 * i + 1]; repeats and links to self are left in.
// Throws bad_value, with lines, before the first batch if any row is bad.
void read_links(const ReadAt& bytes, const InputOptions& options,
                const std::function<void(const Strings& ends)>& visit);

}  // namespace nearjoin::formats
