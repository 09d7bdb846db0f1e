#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// Finds the delimiter, and the header with the layout's columns in it. Returns nothing if the text is blank.
// Throws bad_value, listing the columns found, if taking any row for the header might lose another.
std::optional<TableHeader> find_header(const ReadAt& bytes, const Layout& layout);

// Whether the text's first rows are cut so evenly by some delimiter that it is most likely a table.
bool looks_like_a_table(const ReadAt& bytes, const Layout& layout);

// The arguments must outlive the splitter.
std::unique_ptr<Splitter> split_table(const ReadAt& bytes, const Layout& layout, const TableHeader& header);

}  // namespace nearjoin::formats
