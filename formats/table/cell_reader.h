#pragma once

#include <csv.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/strings.h"
#include "formats/bytes/window.h"
#include "formats/row/input_options.h"

namespace nearjoin::formats {

// A byte that UTF-8 lacks: the delimiter of a table with one column.
inline constexpr char kNoDelimiter = '\xFE';

// How a table is written.
struct Dialect {
  char delimiter = ',';
  std::optional<Escape> escape;
  bool trims = true;  // if not, spaces within a cell's quotes are kept
};

struct TableRow {
  std::uint64_t line = 0;
  Strings cells;
  std::string_view source;
  std::string problem;
};

// Cuts a text into rows of cells, and passes over the blank rows.
class CellReader {
 public:
  // Starts on `first_line`.
  CellReader(const ReadAt& bytes, Dialect dialect, std::uint64_t first_line);
  CellReader(const CellReader&) = delete;
  CellReader& operator=(const CellReader&) = delete;
  ~CellReader();

  // The row lasts until the next call; null after the last. Throws bad_value if a quote is not closed, for
  // then the next row cannot be found.
  const TableRow* next();

  // Advice for a row that cannot be read, if its text has backslashes before quotes; else empty.
  std::string_view backslash_advice(std::string_view text) const;

 private:
  bool read_row();
  bool feed(std::string_view text);
  bool feed_line(std::string_view text);
  void add_cell(std::string_view cell);
  void restart();
  [[noreturn]] void refuse_open_quote(std::string_view how, std::string_view last_line) const;
  void read_misquoted(std::string_view text);

  Window window_;
  Dialect dialect_;
  csv_parser parser_{};
  TableRow row_;
  std::string source_;           // of a row of several lines
  std::string masked_;           // the line being fed, under Escape::backslash
  std::uint64_t line_ = 0;       // being fed
  std::uint64_t cell_line_ = 0;  // where the current cell starts
  bool row_ended_ = false;
};

}  // namespace nearjoin::formats
