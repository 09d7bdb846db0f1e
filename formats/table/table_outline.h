#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/error.h"
#include "formats/table/cell_reader.h"

namespace nearjoin::formats {

// Whether the cell holds what no column is named: a number other than a year, a hash or an e-mail address.
bool looks_like_data(std::string_view cell);

// The shape of a text's first rows under one delimiter. It tells titles from headers, and a delimiter that
// fits from one that does not.
class TableOutline {
 public:
  struct Row {
    std::uint64_t line = 0;
    std::size_t cells = 0;
    std::size_t filled = 0;
    bool starts_blank = false;
    bool ends_filled = false;
    bool looks_like_data = false;  // it holds a number, a hash or an e-mail address
    bool recurs = false;           // one of its cells stands in the same column of another row too
    bool may_be_header = false;    // taking it for that would lose nothing but titles
    bool has_columns = false;      // its cells include the names that are looked for
  };

  // Reads up to 1,000 lines from `first_line` on.
  TableOutline(const ReadAt& bytes, Dialect dialect, std::uint64_t first_line,
               const std::function<bool(const Strings& cells)>& has_columns);

  // Whether the first row is one text, with a row below it that may be the header.
  bool starts_with_title() const;
  // Whether the delimiter divides at least half of the rows below this one.
  bool divides_rows_below(std::size_t row) const;
  // Whether it cuts every row into the same two or more cells.
  bool is_even() const { return width > 1 && rows_of_width == rows.size(); }

  // Where the header most likely is, going by shapes alone. There must be a row.
  std::size_t likeliest_header() const;
  // Greater for a likelier delimiter. Any wrong one gives rows of one cell, so those count for half.
  std::pair<std::size_t, std::size_t> likelihood() const {
    return {rows_of_width * std::min<std::size_t>(width, 2), width};
  }

  char delimiter;
  std::vector<Row> rows;  // without the blank ones
  std::size_t width = 0;  // the usual number of cells
  std::size_t rows_of_width = 0;
  std::optional<RowError> fault;             // the first
  std::uint64_t not_text_line = UINT64_MAX;  // the first with invalid bytes

 private:
  bool has_only_titles_above(std::size_t row) const;
};

}  // namespace nearjoin::formats
