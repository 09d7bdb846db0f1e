#include "engine/join_answers.h"

#include "engine/fields.h"
#include "formats/bytes/charsets.h"
#include "index/schemes/planner.h"

namespace nearjoin {

std::uint64_t write_kept(OneShot& join, const Framing& framing, OutputBuffer& out) {
  std::uint64_t dropped = 0;
  const ByteSink write = encoder(framing.charset, [&](std::string_view bytes) { out.append(bytes); });
  write(framing.opening);
  std::string_view separator;
  join.dedup([&](const Rows& rows, std::size_t row, const std::optional<Duplicate>& duplicate) {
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

std::uint64_t write_dropped(OneShot& join, const Metric* metric, RowOutput output) {
  std::uint64_t dropped = 0;
  RowStream stream(output, with_distance({"line", "id", "duplicate_of"}, metric));
  join.dedup([&](const Rows& rows, std::size_t row, const std::optional<Duplicate>& duplicate) {
    if (!duplicate) return;
    ++dropped;
    JsonWriter& json = stream.begin_row();
    json.key("line").number(rows.lines[row]).key("id").text(rows.ids[row]);
    json.key("duplicate_of").text(duplicate->of);
    write_distance(json, duplicate->distance, metric);
    stream.end_row();
  });
  return dropped;
}

void write_counted_cost(const CountedCost& counted, OutputBuffer& out) {
  JsonWriter json(out);
  Cost cost = counted.cost;
  cost.algorithm = cost.algorithm_that_runs();
  write_cost(json.begin_object(), cost);
  write_fallback(json, cost);
  json.key("pairs").number(counted.pairs).end_object().end_line();
}

void write_forecast(const Forecast& predicted, OutputBuffer& out) {
  JsonWriter json(out);
  json.begin_object().key("chosen").text(predicted.chosen).key("algorithms").begin_array();
  for (const Cost& cost : predicted.costs) {
    write_cost(json.begin_object(), cost);
    write_fallback(json, cost);
    json.key("skyline").boolean(cost.skyline).end_object();
  }
  json.end_array().end_object().end_line();
}

Forecast forecast_from(const Parameters& parameters) {
  const Settings settings = settings_from(parameters, Settings{}.bits);
  const auto records = parameters.count("records");
  if (!records)
    throw Error(ErrorCode::bad_request, "'records' is required: how many values are to be joined");
  return forecast(settings, {Use::one_shot, *records, Values{}});
}

}  // namespace nearjoin
