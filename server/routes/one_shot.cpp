#include "index/join/counted_cost.h"
#include "server/routes/fields.h"
#include "server/routes/handlers.h"
#include "server/routes/row_stream.h"

namespace nearjoin {
namespace {

Input read_rows(const Call& call, bool keep_sources) {
  // Without `bits` the width is the widest there is, until the rows have been seen.
  const Settings settings = call.settings(kMaxBits);
  InputOptions options = call.input_options();
  options.ids_from_lines = true;
  options.one_shot = true;
  options.infer_bits = settings.metric == Metric::hamming && !call.query.text("bits");
  options.keep_sources = keep_sources;
  return check_input(call.body(), settings, options);
}

std::unique_ptr<OneShot> join_of(const Call& call, const Input& input) {
  return call.database.one_shot(input.settings, input.rows, call.response.interrupt);
}

void send_kept(OneShot& join, const Framing& framing, Response& response) {
  response.content_type = framing.content_type;
  response.body.append(framing.opening);
  std::string_view separator;
  join.dedup([&](const Rows& rows, std::size_t row, const std::optional<Duplicate>& duplicate) {
    if (duplicate) return;
    response.body.append(separator);
    response.body.append(rows.sources[row]);
    separator = framing.separator;
  });
  response.body.append(framing.closing);
}

void send_dropped(OneShot& join, Metric metric, const Call& call) {
  RowStream stream(call, with_distance({"line", "id", "duplicate_of"}, metric));
  join.dedup([&](const Rows& rows, std::size_t row, const std::optional<Duplicate>& duplicate) {
    if (!duplicate) return;
    JsonWriter& json = stream.begin_row();
    json.key("line")
        .number(rows.lines[row])
        .key("id")
        .text(rows.ids[row])
        .key("duplicate_of")
        .text(duplicate->of);
    write_distance(json, duplicate->distance, metric);
    stream.end_row();
  });
}

void send_cost(const Input& input, Response& response) {
  const CountedCost counted = count_cost(input.settings, input.rows, response.interrupt);
  JsonWriter json(response.body);
  write_cost(json.begin_object(), counted.cost);
  json.key("pairs").number(counted.pairs).end_object().end_line();
}

}  // namespace

void dedup_rows(const Call& call) {
  const std::string_view output = call.query.choice("output", {"kept", "dropped", "groups"});
  const Input input = read_rows(call, /*keep_sources=*/output == "kept");
  const auto join = join_of(call, input);
  if (output == "kept") {
    send_kept(*join, input.framing, call.response);
  } else if (output == "dropped") {
    send_dropped(*join, input.settings.metric, call);
  } else {
    join->groups(stream_groups(call));
  }
}

void join_rows(const Call& call) {
  const std::string_view output = call.query.choice("output", {"pairs", "cost"});
  const Input input = read_rows(call, /*keep_sources=*/false);
  if (output == "cost") {
    send_cost(input, call.response);
    return;
  }
  join_of(call, input)->pairs(stream_pairs(call, input.settings.metric));
}

}  // namespace nearjoin
