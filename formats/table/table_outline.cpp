#include "formats/table/table_outline.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"

namespace nearjoin::formats {
namespace {

using Row = TableOutline::Row;

constexpr std::uint64_t kMostLines = 1000;
constexpr std::size_t kMostBytes = std::size_t{256} << 10;
constexpr std::size_t kFewestRows = 8;

// Under a wrong delimiter, a blank row seems to hold text.
bool is_blank_row(std::string_view source) {
  return trimmed(source).find_first_not_of(",;\t|\" ") == std::string_view::npos;
}

// The cells of a row with a broken quote are unknown, so each delimiter in it counts.
Row shape_of(const TableRow& row, char delimiter) {
  if (!row.problem.empty()) {
    const auto cells = static_cast<std::size_t>(std::ranges::count(row.source, delimiter)) + 1;
    return {.line = row.line, .cells = cells, .filled = cells};
  }
  Row shape{.line = row.line, .cells = row.cells.size(), .starts_blank = row.cells[0].empty()};
  for (const std::string_view cell : row.cells.views()) {
    shape.ends_filled = !cell.empty();
    shape.filled += cell.empty() ? 0 : 1;
    shape.looks_like_data |= looks_like_data(cell);
  }
  return shape;
}

// A header that is repeated shares all of its cells.
bool share_some_cells(const Strings& row, const Strings& other) {
  bool any = false;
  for (std::size_t i = 0; i < std::min(row.size(), other.size()); ++i)
    any |= !row[i].empty() && row[i] == other[i];
  return any && row.views() != other.views();
}

// Whether a row above the header might as well be a row of the table: it is as wide, and mostly filled. Data
// frames are saved with no name over their first columns, so a row that starts blank is doubtful too.
bool is_doubtful_title(const Row& title, const Row& header) {
  return title.cells >= header.cells &&
         (title.starts_blank || (title.filled > 1 && 2 * title.filled > header.filled));
}

}  // namespace

bool looks_like_data(std::string_view cell) {
  if (cell.find('@', 1) != std::string_view::npos) return true;
  if (cell.empty() || std::ranges::none_of(cell, is_digit)) return false;
  const bool is_year = (cell.starts_with("19") || cell.starts_with("20")) &&
                       (cell.size() == 4 || (cell.size() > 4 && cell[4] == '-'));
  const bool is_hash =
      cell.size() >= 8 && cell.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  return is_hash || (!is_year && cell.find_first_not_of("0123456789.,+- ") == std::string_view::npos);
}

TableOutline::TableOutline(const ReadAt& bytes, Dialect dialect, std::uint64_t first_line,
                           const std::function<bool(const Strings&)>& has_columns)
    : delimiter(dialect.delimiter) {
  CellReader reader(bytes, dialect, first_line);
  std::size_t bytes_read = 0;
  std::size_t most_filled = 0;
  std::size_t fullest = 0;
  Strings fullest_cells;
  try {
    while (const TableRow* row = reader.next()) {
      if (is_blank_row(row->source) && row->problem.empty()) continue;
      Row& shape = rows.emplace_back(shape_of(*row, delimiter));
      if (row->problem == kNotUtf8) not_text_line = std::min(not_text_line, row->line);
      if (!row->problem.empty() && !fault) fault = {row->line, row->problem};
      // Only a row that is fuller than all above it can be the header.
      shape.may_be_header = shape.filled > most_filled;
      shape.has_columns = shape.may_be_header && row->problem.empty() && has_columns(row->cells);
      if (shape.may_be_header) {
        most_filled = shape.filled;
        fullest = rows.size() - 1;
        fullest_cells = row->cells;
      } else {
        rows[fullest].recurs |= share_some_cells(fullest_cells, row->cells);
      }
      bytes_read += row->source.size();
      if (row->line >= first_line + kMostLines || (bytes_read > kMostBytes && rows.size() >= kFewestRows))
        break;
    }
  } catch (const Error& error) {
    // Under a wrong delimiter, quotes may seem to stay open.
    if (error.rows().empty()) throw;
    if (!fault) fault = error.rows().front();
  }

  for (std::size_t i = 1; i < rows.size(); ++i) {
    Row& row = rows[i];
    row.may_be_header =
        row.may_be_header && !row.looks_like_data && divides_rows_below(i) && has_only_titles_above(i);
  }

  std::map<std::size_t, std::size_t> rows_by_cells;
  for (const Row& row : rows) ++rows_by_cells[row.cells];
  for (const auto& [cells, count] : rows_by_cells) {
    if (count * std::min<std::size_t>(cells, 2) < likelihood().first + (width == 1 ? 1 : 0)) continue;
    width = cells;
    rows_of_width = count;
  }
}

// Doubtful titles must be few, and emptier than most rows of data, and the header unlike those rows.
bool TableOutline::has_only_titles_above(std::size_t row) const {
  constexpr std::size_t kMostDoubtful = 3;
  const auto below = std::span(rows).subspan(row + 1);
  std::size_t doubtful = 0;
  for (const Row& title : std::span(rows).first(row)) {
    if (!is_doubtful_title(title, rows[row])) continue;
    const auto fuller =
        std::ranges::count_if(below, [&](const Row& data) { return data.filled > title.filled; });
    if (++doubtful > kMostDoubtful || rows[row].recurs || 2 * fuller <= std::ssize(below)) return false;
  }
  return true;
}

// Under a table of one column, a comma or two may be part of the values.
bool TableOutline::starts_with_title() const {
  if (rows.empty() || rows[0].filled > 1 || rows[0].starts_blank) return false;
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const bool is_plainly_divided =
        rows[0].cells > 1 || (i + 1 < rows.size() && (delimiter != ',' || rows[i].filled > 2));
    if (rows[i].may_be_header && is_plainly_divided) return true;
  }
  return false;
}

bool TableOutline::divides_rows_below(std::size_t row) const {
  const auto below = std::span(rows).subspan(row + 1);
  return 2 * std::ranges::count_if(below, [](const Row& other) { return other.cells > 1; }) >=
         std::ssize(below);
}

std::size_t TableOutline::likeliest_header() const {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_full = 2 * rows[i].filled > width || (rows[i].starts_blank && rows[i].filled + 1 == width);
    if (rows[i].may_be_header && is_full && rows[i].cells >= width) return i;
  }
  return 0;
}

}  // namespace nearjoin::formats
