#include "engine/fields.h"
#include "formats/write/row_stream.h"
#include "index/model/values.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

constexpr std::size_t kBatchRows = 16384;

// What the two routes share: where to search, how, and what to say of each answer.
struct Search {
  explicit Search(const Call& call) : snapshot(call.snapshot()), include(engine::include_from(call.query)) {
    options.threshold = call.threshold(snapshot.settings());
    options.nearest = call.query.count("k", 1);
    options.limit = call.query.count("limit").value_or(options.nearest.value_or(options.limit));
    options.ids_only = !include.value && !include.meta;
    options.explain = call.query.is_true("explain");
  }

  void write(formats::JsonWriter& json, const index::Answer& answer, const index::SearchStats& stats) const {
    engine::write_answer(json, answer, snapshot.settings(), include);
    if (!options.explain) return;
    json.key("explain").begin_object();
    const std::string_view planned = stats.fallback.empty() ? snapshot.algorithm() : stats.fallback;
    json.key("algorithm").text(stats.scanned ? index::kNaive : planned);
    json.key("probes").number(stats.probes).key("disk_probes").number(stats.disk_probes);
    json.key("candidates").number(stats.candidates).end_object();
  }

  storage::Snapshot snapshot;
  engine::Include include;
  storage::SearchOptions options;
};

}  // namespace

void search_one(const Call& call) {
  const Search search(call);
  const auto value = call.query.text("value");
  const auto id = call.query.text("id");
  if (value.has_value() == id.has_value()) {
    throw Error(ErrorCode::bad_request, "give either 'value' or 'id' to search for, and not both");
  }

  formats::JsonWriter json(call.response.body);
  const storage::AnswerSink sink = [&](std::size_t, const index::Answer& answer,
                                       const index::SearchStats& stats) {
    search.write(json.begin_object(), answer, stats);
    json.end_object().end_line();
  };
  if (value) {
    Values queries;
    queries.push_back(
        index::parse_value(*value, search.snapshot.settings(), engine::encoding_from(call.query)));
    search.snapshot.search(queries, search.options, sink, call.response.context);
  } else if (id) {
    search.snapshot.search_id(*id, search.options, sink);
  }
}

void search_many(const Call& call) {
  const Search search(call);
  formats::InputOptions input_options = call.input_options();
  input_options.ids_from_lines = true;
  const index::Input input = index::check_input(call.body(), search.snapshot.settings(), input_options);

  formats::Columns columns{"line", "id", "matches", "total"};
  if (search.options.explain) columns.emplace_back("explain");
  formats::RowStream stream(call.row_output(), columns);
  input.rows.read(kBatchRows, [&](const formats::Rows& rows) {
    const storage::AnswerSink sink = [&](std::size_t row, const index::Answer& answer,
                                         const index::SearchStats& stats) {
      search.write(stream.begin_row().key("line").number(rows.lines[row]).key("id").text(rows.ids[row]),
                   answer, stats);
      stream.end_row();
    };
    search.snapshot.search(rows.values, search.options, sink, call.response.context);
  });
}

}  // namespace nearjoin::server
