#include "index/output/row_stream.h"

#include "index/output/fields.h"

namespace nearjoin {

Columns with_distance(Columns columns, Metric metric) {
  columns.emplace_back("distance");
  if (metric == Metric::jaccard) columns.emplace_back("similarity");
  return columns;
}

RowStream::RowStream(RowOutput output, const Columns& columns)
    : csv_(output.csv ? std::make_unique<CsvWriter>(output.buffer, columns) : nullptr),
      to_csv_([csv = csv_.get()](std::string_view ndjson) { csv->write(ndjson); }),
      json_(csv_ ? to_csv_ : output.buffer) {}

PairSink stream_pairs(RowOutput output, Metric metric) {
  const auto stream = std::make_shared<RowStream>(output, with_distance({"a", "b"}, metric));
  return [stream, metric](std::string_view older, std::string_view newer, Distance distance) {
    write_pair(stream->begin_row(), older, newer, distance, metric);
    stream->end_row();
  };
}

GroupSink stream_groups(RowOutput output) {
  const auto stream = std::make_shared<RowStream>(output, Columns{"group", "size", "ids"});
  return [stream](std::string_view id, std::uint64_t position, std::uint64_t size) {
    if (position == 0)
      stream->begin_row().key("group").text(id).key("size").number(size).key("ids").begin_array();
    stream->row().text(id);
    if (position + 1 < size) return;
    stream->row().end_array();
    stream->end_row();
  };
}

}  // namespace nearjoin
