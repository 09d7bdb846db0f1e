#pragma once

#include <memory>
#include <vector>

#include "formats/write/csv_writer.h"
#include "formats/write/json_writer.h"

namespace nearjoin::formats {

using Columns = std::vector<std::string_view>;

// Where rows go, and in which form.
struct RowOutput {
  OutputBuffer& buffer;
  bool csv = false;  // or else NDJSON
};

// An answer of any number of rows. Callers name the fields; only this class knows how rows are framed.
class RowStream {
 public:
  // Every row must have these fields, in this order.
  RowStream(RowOutput output, const Columns& columns);

  // Both return where the row's fields go.
  JsonWriter& begin_row() { return json_.begin_object(); }
  JsonWriter& row() { return json_; }
  void end_row() {
    json_.end_object().end_line();
    if (csv_) to_csv_.drain();
  }

 private:
  std::unique_ptr<CsvWriter> csv_;
  OutputBuffer to_csv_;
  JsonWriter json_;
};

}  // namespace nearjoin::formats
