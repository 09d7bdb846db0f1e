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
  for (std::size_t i = 0; i < row.cells.size(); ++i) shape.filled += row.cells[i].empty() ? 0 : 1;
  return shape;
}

// Data frames are saved with no name over their first column, which holds the rows' numbers.
bool names_all_but_the_first(const Row& row, std::size_t width) {
  return row.starts_blank && row.cells == width && row.filled + 1 == width;
}

}  // namespace

TableOutline::TableOutline(const ReadAt& bytes, Dialect dialect, std::uint64_t first_line,
                           const std::function<bool(const Strings&)>& has_columns)
    : delimiter(dialect.delimiter) {
  CellReader reader(bytes, dialect, first_line);
  std::size_t bytes_read = 0;
  std::size_t most_filled = 0;
  try {
    while (const TableRow* row = reader.next()) {
      if (is_blank_row(row->source) && row->problem.empty()) continue;
      Row& shape = rows.emplace_back(shape_of(*row, delimiter));
      if (row->problem == kNotUtf8) not_text_line = std::min(not_text_line, row->line);
      if (!row->problem.empty() && !fault) fault = {row->line, row->problem};
      // Only a row that is fuller than all above it can be the header.
      shape.has_columns = row->problem.empty() && shape.filled > most_filled && has_columns(row->cells);
      most_filled = std::max(most_filled, shape.filled);
      bytes_read += row->source.size();
      if (row->line >= first_line + kMostLines || (bytes_read > kMostBytes && rows.size() >= kFewestRows))
        break;
    }
  } catch (const Error& error) {
    // Under a wrong delimiter, quotes may seem to stay open.
    if (error.rows().empty()) throw;
    if (!fault) fault = error.rows().front();
  }

  std::map<std::size_t, std::size_t> rows_by_cells;
  for (const Row& row : rows) ++rows_by_cells[row.cells];
  for (const auto& [cells, count] : rows_by_cells) {
    if (count * std::min<std::size_t>(cells, 2) < likelihood().first + (width == 1 ? 1 : 0)) continue;
    width = cells;
    rows_of_width = count;
  }
}

bool TableOutline::has_only_titles_above(std::size_t row) const {
  const Row& header = rows[row];
  return std::ranges::all_of(std::span(rows).first(row), [&](const Row& above) {
    return above.filled < header.filled && !names_all_but_the_first(above, header.cells);
  });
}

bool TableOutline::is_padded_title(std::size_t row) const {
  const Row& title = rows[row];
  return title.filled == 1 && title.cells > 1 && !names_all_but_the_first(title, title.cells) &&
         row + 1 < rows.size() && rows[row + 1].filled == title.cells;
}

bool TableOutline::divides_rows_below(std::size_t row) const {
  const auto below = std::span(rows).subspan(row + 1);
  return 2 * std::ranges::count_if(below, [](const Row& other) { return other.cells > 1; }) >=
         std::ssize(below);
}

std::size_t TableOutline::likeliest_header() const {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_full = 2 * rows[i].filled > width || names_all_but_the_first(rows[i], width);
    if (is_full && rows[i].cells >= width) return has_only_titles_above(i) ? i : 0;
  }
  return 0;
}

}  // namespace nearjoin::formats
