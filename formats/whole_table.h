#pragma once

#include "formats/row/splitter.h"

namespace nearjoin::formats {

// An input of any format, held in memory by column, with what it takes to write its rows again.
struct WholeTable {
  static constexpr std::size_t kMostColumns = 2000;

  enum class CellKind : std::uint8_t { blank, text, list };

  struct Column {
    std::string name;  // which may be empty, or another column's too
    Strings cells;     // as they were written, placeholders too
    std::vector<CellKind> kinds;
    Strings read_as;  // for each row, if the table is an export that says how these cells were read

    // Is empty for a placeholder.
    std::string_view operator[](std::size_t row) const {
      return kinds[row] == CellKind::blank ? "" : cells[row];
    }
  };

  std::size_t size() const { return lines.size(); }
  // Finds the column of this name, or else of this name in another letter case.
  std::optional<std::size_t> find(std::string_view name) const;
  // Throws bad_value with the columns that exist, if there is none. `named_by` is the option that asks for
  // it.
  std::size_t require(std::string_view name, std::string_view named_by) const;
  // Whether an earlier match put the column in front. It tells of that answer, and so is no evidence.
  bool is_a_mark(std::size_t column) const;
  std::uint64_t memory() const;

  std::vector<Column> columns;
  std::optional<std::size_t> id_column;
  Strings ids;  // a row without one has the number of its line, after a # if that is another row's id
  std::vector<std::uint64_t> lines;
  std::vector<std::string> placeholders;

  // A table's rows with their line ends, or JSON objects. Plain lines have none.
  Strings sources;
  Format format = Format::csv;
  Framing framing;
  char delimiter = ',';
  bool has_header = false;
  bool has_single_cells = false;  // which no delimiter divided
  bool has_own_escapes = false;   // in the place of doubled quotes
};

// Throws bad_value, with lines, if a row is bad. Calls `check_memory` now and then with the bytes so far.
WholeTable read_whole_table(const ReadAt& bytes, const InputOptions& options,
                            const std::function<void(std::uint64_t)>& check_memory);

}  // namespace nearjoin::formats
