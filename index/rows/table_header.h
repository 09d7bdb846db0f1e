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
  std::uint64_t line = 0;
  Strings names;
  std::vector<std::size_t> value_columns;
  std::optional<std::size_t> id_column;
  std::string source;  // after what tells a spreadsheet how to read it: a byte-order mark, a sep= line
};

// The first row that holds the layout's columns, under any delimiter; nothing if the text is blank. Throws
// bad_value, listing the columns found, if there is no such row.
std::optional<TableHeader> find_header(const ReadAt& bytes, const Layout& layout);

}  // namespace nearjoin
