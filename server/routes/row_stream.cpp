#include "server/routes/row_stream.h"

#include "server/http/accept.h"
#include "server/routes/fields.h"

namespace nearjoin {
namespace {

constexpr std::string_view kNdjsonType = "application/x-ndjson";

std::unique_ptr<CsvWriter> csv_if_preferred(const Call& call, const Columns& columns) {
  const std::string_view accept = call.request.header("Accept");
  if (preference(accept, "text/csv") <= preference(accept, kNdjsonType)) return nullptr;
  return std::make_unique<CsvWriter>(call.response.body, columns);
}

}  // namespace

Columns with_distance(Columns columns, Metric metric) {
  columns.emplace_back("distance");
  if (metric == Metric::jaccard) columns.emplace_back("similarity");
  return columns;
}

RowStream::RowStream(const Call& call, const Columns& columns)
    : csv_(csv_if_preferred(call, columns)),
      to_csv_([csv = csv_.get()](std::string_view ndjson) { csv->write(ndjson); }),
      json_(csv_ ? to_csv_ : call.response.body) {
  call.response.content_type = csv_ ? "text/csv; charset=utf-8" : kNdjsonType;
  call.response.headers.emplace_back("Vary", "Accept");
}

PairSink stream_pairs(const Call& call, Metric metric) {
  const auto stream = std::make_shared<RowStream>(call, with_distance({"a", "b"}, metric));
  return [stream, metric](std::string_view older, std::string_view newer, Distance distance) {
    write_pair(stream->begin_row(), older, newer, distance, metric);
    stream->end_row();
  };
}

GroupSink stream_groups(const Call& call) {
  const auto stream = std::make_shared<RowStream>(call, Columns{"group", "size", "ids"});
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
