#include "formats/write/table_writer.h"

#include <utility>

#include "base/text.h"
#include "formats/row/export_guard.h"

namespace nearjoin::formats {

TableWriter& TableWriter::add(std::string_view cell) {
  const bool is_plain = cell.find_first_of("\",;\t\r\n") == std::string_view::npos &&
                        cell.find(delimiter_) == std::string_view::npos && cell == fully_trimmed(cell);
  if (is_plain) return add_written(cell);
  add_written("\"");
  for (const char c : cell) row_.append(c == '"' ? 2 : 1, c);
  row_ += '"';
  return *this;
}

TableWriter& TableWriter::add_as_text(std::string_view cell) {
  const bool is_a_number = cell.starts_with('-') && cell.size() > 1 &&
                           cell.find_first_not_of("0123456789.,", 1) == std::string_view::npos;
  return needs_guard(cell, /*is_value=*/false) && !is_a_number ? add(kGuard + std::string(cell)) : add(cell);
}

TableWriter& TableWriter::add_written(std::string_view cells) {
  std::exchange(is_open_, true) ? row_.push_back(delimiter_) : row_.clear();
  row_ += cells;
  return *this;
}

std::string_view TableWriter::end_row() {
  is_open_ = false;
  return row_ += line_end_;
}

}  // namespace nearjoin::formats
