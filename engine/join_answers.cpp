#include "engine/join_answers.h"

#include "engine/fields.h"
#include "formats/bytes/charsets.h"
#include "index/schemes/planner.h"

namespace nearjoin::engine {

std::uint64_t write_kept(index::OneShot& join, const formats::Framing& framing, formats::OutputBuffer& out) {
  std::uint64_t dropped = 0;
  const formats::ByteSink write =
      formats::encoder(framing.charset, [&](std::string_view bytes) { out.append(bytes); });
  write(framing.opening);
  std::string_view separator;
  join.dedup(
      [&](const formats::Rows& rows, std::size_t row, const std::optional<index::Duplicate>& duplicate) {
        if (duplicate) {
          ++dropped;
          return;
        }
        if (!separator.empty()) write(separator);
        write(rows.sources[row]);
        separator = framing.separator;
      });
  write(framing.closing);
  write({});
  return dropped;
}

std::uint64_t write_dropped(index::OneShot& join, const index::Metric* metric, formats::RowOutput output) {
  std::uint64_t dropped = 0;
  formats::RowStream stream(output, with_distance({"line", "id", "duplicate_of"}, metric));
  join.dedup(
      [&](const formats::Rows& rows, std::size_t row, const std::optional<index::Duplicate>& duplicate) {
        if (!duplicate) return;
        ++dropped;
        formats::JsonWriter& json = stream.begin_row();
        json.key("line").number(rows.lines[row]).key("id").text(rows.ids[row]);
        json.key("duplicate_of").text(duplicate->of);
        write_distance(json, duplicate->distance, metric);
        stream.end_row();
      });
  return dropped;
}

void write_counted_cost(const index::CountedCost& counted, formats::OutputBuffer& out) {
  formats::JsonWriter json(out);
  index::Cost cost = counted.cost;
  cost.algorithm = cost.algorithm_that_runs();
  write_cost(json.begin_object(), cost);
  write_fallback(json, cost);
  json.key("pairs").number(counted.pairs).end_object().end_line();
}

void write_forecast(const index::Forecast& predicted, formats::OutputBuffer& out) {
  formats::JsonWriter json(out);
  json.begin_object().key("chosen").text(predicted.chosen).key("algorithms").begin_array();
  for (const index::Cost& cost : predicted.costs) {
    write_cost(json.begin_object(), cost);
    write_fallback(json, cost);
    json.key("skyline").boolean(cost.skyline).end_object();
  }
  json.end_array().end_object().end_line();
}

index::Forecast forecast_from(const Parameters& parameters) {
  const index::Settings settings = settings_from(parameters, index::Settings{}.bits);
  const auto records = parameters.count("records");
  if (!records)
    throw Error(ErrorCode::bad_request, "'records' is required: how many values are to be joined");
  return index::forecast(settings, {index::Use::one_shot, *records, Values{}});
}

}  // namespace nearjoin::engine
