#include "engine/dropped_records.h"
#include "engine/join_answers.h"
#include "engine/join_input.h"
#include "index/model/values.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

index::Input read_rows(const Call& call, bool keep_sources, bool keep_originals = false) {
  engine::JoinInput reading(call.query, call.input_options());
  reading.options.keep_sources = keep_sources;
  reading.options.keep_originals = keep_originals;
  const formats::ReadAt text = call.body(&reading.options.charset);
  return reading.check(text);
}

std::unique_ptr<index::OneShot> join_of(const Call& call, const index::Input& input) {
  return call.database.one_shot(input.settings, input.rows, call.response.context);
}

}  // namespace

void dedup_rows(const Call& call) {
  const std::string_view output = call.query.choice("output", {"kept", "dropped", "groups"});
  const std::optional<engine::Include> include = engine::include_for(output, call.query);
  const index::Input input =
      read_rows(call, /*keep_sources=*/output == "kept", /*keep_originals=*/include.has_value());
  if (include) {
    const auto make_join = [&](const formats::RowSet& rows) {
      return call.database.one_shot(input.settings, rows, call.response.context);
    };
    Spool spool(call.request.body.folder());
    const engine::Scratch scratch{std::bind_front(&Spool::append, &spool),
                                  std::bind_front(&Spool::read_at, &spool)};
    engine::write_dropped_records(input, *include, make_join, scratch, call.row_output());
    return;
  }
  const auto join = join_of(call, input);
  if (output == "kept") {
    call.response.content_type = input.framing.content_type;
    engine::write_kept(*join, input.framing, call.response.body);
  } else if (output == "dropped") {
    engine::write_dropped(*join, input.settings.metric, call.row_output());
  } else {
    join->groups(engine::stream_groups(call.row_output()));
  }
}

void join_rows(const Call& call) {
  const std::string_view output = call.query.choice("output", {"pairs", "cost"});
  const index::Input input = read_rows(call, /*keep_sources=*/false);
  if (output == "cost") {
    engine::write_counted_cost(index::count_cost(input.settings, input.rows, call.response.context),
                               call.response.body);
    return;
  }
  join_of(call, input)->pairs(engine::stream_pairs(call.row_output(), input.settings.metric));
}

}  // namespace nearjoin::server
