#include "engine/streams.h"

#include "engine/fields.h"

namespace nearjoin::engine {
namespace {

// Pairs come in order of their newer record, so the fields after the first mostly repeat.
class PairWriter {
 public:
  PairWriter(formats::RowOutput output, const index::Metric* metric)
      : stream_(output, with_distance({"a", "b"}, metric)), metric_(metric) {}

  void write(std::string_view older, std::string_view newer, index::Distance distance) {
    if (newer != newer_ || distance != distance_ || rest_.view().empty()) {
      newer_ = newer;
      distance_ = distance;
      rest_.replace({});
      formats::JsonWriter json(rest_);
      write_distance(json.key("b").text(newer), distance, metric_);
    }
    stream_.begin_row().key("a").text(older).json(rest_.view());
    stream_.end_row();
  }

 private:
  formats::RowStream stream_;
  const index::Metric* metric_;
  std::string newer_;
  index::Distance distance_;
  formats::OutputBuffer rest_{nullptr};  // an id is far too short to drain it
};

}  // namespace

formats::Columns with_distance(formats::Columns columns, const index::Metric* metric) {
  columns.emplace_back("distance");
  if (metric->has_similarity()) columns.emplace_back("similarity");
  return columns;
}

index::PairSink stream_pairs(formats::RowOutput output, const index::Metric* metric) {
  return [writer = std::make_shared<PairWriter>(output, metric)](
             std::string_view older, std::string_view newer, index::Distance distance) {
    writer->write(older, newer, distance);
  };
}

index::GroupSink stream_groups(formats::RowOutput output) {
  const auto stream = std::make_shared<formats::RowStream>(output, formats::Columns{"group", "size", "ids"});
  return [stream](std::string_view id, std::uint64_t position, std::uint64_t size) {
    if (position == 0)
      stream->begin_row().key("group").text(id).key("size").number(size).key("ids").begin_array();
    stream->row().text(id);
    if (position + 1 < size) return;
    stream->row().end_array();
    stream->end_row();
  };
}

}  // namespace nearjoin::engine
