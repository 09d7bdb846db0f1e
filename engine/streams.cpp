#include "engine/streams.h"

#include "engine/fields.h"

namespace nearjoin {
namespace {

// Pairs come in order of their newer record, so the fields after the first mostly repeat.
class PairWriter {
 public:
  PairWriter(RowOutput output, const Metric* metric)
      : stream_(output, with_distance({"a", "b"}, metric)), metric_(metric) {}

  void write(std::string_view older, std::string_view newer, Distance distance) {
    if (newer != newer_ || distance != distance_ || rest_.view().empty()) {
      newer_ = newer;
      distance_ = distance;
      rest_.replace({});
      JsonWriter json(rest_);
      write_distance(json.key("b").text(newer), distance, metric_);
    }
    stream_.begin_row().key("a").text(older).json(rest_.view());
    stream_.end_row();
  }

 private:
  RowStream stream_;
  const Metric* metric_;
  std::string newer_;
  Distance distance_;
  OutputBuffer rest_{nullptr};  // an id is far too short to drain it
};

}  // namespace

Columns with_distance(Columns columns, const Metric* metric) {
  columns.emplace_back("distance");
  if (metric->has_similarity()) columns.emplace_back("similarity");
  return columns;
}

PairSink stream_pairs(RowOutput output, const Metric* metric) {
  return [writer = std::make_shared<PairWriter>(output, metric)](std::string_view older,
                                                                 std::string_view newer, Distance distance) {
    writer->write(older, newer, distance);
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
