#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/write/output_buffer.h"

namespace nearjoin::formats {

// Turns the NDJSON that a JsonWriter makes into CSV, a cell for each field. Arrays and objects pass through
// as JSON text, so they may be of any size.
class CsvWriter {
 public:
  // Writes the header. Every row must have these fields, in this order.
  CsvWriter(OutputBuffer& out, std::span<const std::string_view> columns);

  // The text may be cut anywhere.
  void write(std::string_view ndjson);

 private:
  void take_in_row(char c);
  void take_nested(char c);
  void write_scalar();
  void write_text(std::string_view text);

  OutputBuffer& out_;
  std::string scalar_;  // the JSON of the key or the plain value that is being read
  unsigned depth_ = 0;
  bool is_value_ = false;  // the field is a record's value
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace nearjoin::formats
