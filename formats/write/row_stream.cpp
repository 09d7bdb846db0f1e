#include "formats/write/row_stream.h"

namespace nearjoin::formats {

RowStream::RowStream(RowOutput output, const Columns& columns)
    : csv_(output.csv ? std::make_unique<CsvWriter>(output.buffer, columns) : nullptr),
      to_csv_([csv = csv_.get()](std::string_view ndjson) { csv->write(ndjson); }),
      json_(csv_ ? to_csv_ : output.buffer) {}

}  // namespace nearjoin::formats
