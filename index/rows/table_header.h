#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "index/rows/input.h"

namespace nearjoin {

struct Layout;

struct TableHeader {
  char delimiter = ',';
  std::uint64_t line = 0;  // of the first row, if the table has no header
  Strings names;
  std::vector<std::size_t> value_columns;
  std::optional<std::size_t> id_column;
  std::string source;  // after what tells a spreadsheet how to read it: a byte-order mark, a sep= line
};

// Finds the delimiter, and the header with the layout's columns in it. Returns nothing if the text is blank.
// Throws bad_value, listing the columns found, if taking any row for the header might lose another.
std::optional<TableHeader> find_header(const ReadAt& bytes, const Layout& layout);

// Whether the text's first rows are cut so evenly by some delimiter that it is most likely a table.
bool looks_like_a_table(const ReadAt& bytes, const Layout& layout);

}  // namespace nearjoin
