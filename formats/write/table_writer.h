#pragma once

#include <string>
#include <string_view>

namespace nearjoin::formats {

// Makes the rows of a table, a cell at a time.
class TableWriter {
 public:
  TableWriter(char delimiter, std::string_view line_end) : delimiter_(delimiter), line_end_(line_end) {}

  TableWriter& add(std::string_view cell);
  // Guards a cell that a spreadsheet would take for a formula.
  TableWriter& add_as_text(std::string_view cell);
  // Takes cells that are already quoted and divided.
  TableWriter& add_written(std::string_view cells);

  // The row lasts until the next cell is added.
  std::string_view end_row();

 private:
  char delimiter_;
  std::string line_end_;
  std::string row_;
  bool is_open_ = false;
};

}  // namespace nearjoin::formats
