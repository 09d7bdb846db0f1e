// The verbs that find matches among a collection's records.

#include "engine/answers.h"
#include "engine/conventions.h"
#include "engine/database/meta_fields.h"
#include "engine/database/run.h"
#include "engine/explainer.h"
#include "engine/reading.h"
#include "engine/selecting.h"
#include "engine/thresholds.h"

namespace nearjoin::engine {
namespace {

using storage::Database;

constexpr std::size_t kBatchRows = 16384;

// What the two searches share: where to search, how, and what to say of each answer.
struct Search {
  Search(const Database& database, const Call& call)
      : snapshot(database.find(call.name)->snapshot()),
        include(include_from(call.options)),
        explainer(Explainer::if_wanted(call.options, snapshot.settings())) {
    options.threshold = threshold_from(call.options, snapshot.settings());
    options.nearest = call.options.count_if_given("k");
    options.limit = call.options.count_if_given("limit").value_or(options.nearest.value_or(options.limit));
    options.ids_only = !include.value && !include.meta && !explainer;
    options.explain = call.options.is_true("explain");
    options.filter = filter_over(snapshot, call.options);
  }

  void write(formats::JsonWriter& json, std::string_view query, const index::Answer& answer,
             const index::SearchStats& stats) const {
    if (explainer) explainer->set_query(query);
    write_matches(json, answer, snapshot.settings(), include, explainer.get());
    if (!options.explain) return;
    json.key("explain").begin_object();
    const std::string_view planned = stats.fallback.empty() ? snapshot.algorithm() : stats.fallback;
    json.key("algorithm").text(stats.scanned ? index::kNaive : planned);
    json.key("probes").number(stats.probes).key("disk_probes").number(stats.disk_probes);
    json.key("candidates").number(stats.candidates).end_object();
  }

  storage::Snapshot snapshot;
  Include include;
  std::unique_ptr<Explainer> explainer;
  storage::SearchOptions options;
};

std::string value_of(const storage::Snapshot& snapshot, std::string_view id) {
  std::string value;
  snapshot.get(id, [&](const index::Record& record, auto /*group*/) { value = record.value; });
  return value;
}

void search_one(Database& database, Call& call) {
  const Search search(database, call);
  const auto value = call.options.text("value");
  const auto id = call.options.text("id");
  if (value.has_value() == id.has_value())
    refuse("give either '⟦value⟧' or '⟦id⟧' to search for, and not both");

  formats::JsonWriter json(call.out);
  Values queries;
  const storage::AnswerSink sink = [&](std::size_t, const index::Answer& answer,
                                       const index::SearchStats& stats) {
    search.write(json.begin_object(), queries.empty() ? "" : queries[0], answer, stats);
    json.end_object().end_line();
  };
  if (value) {
    queries.push_back(index::parse_value(*value, with_conventions(search.snapshot.settings(), call.options),
                                         input_options_from(call.options).encoding,
                                         search.snapshot.unusual_columns()));
    search.snapshot.search(queries, search.options, sink, call.context);
  } else if (id) {
    if (search.explainer) queries.push_back(value_of(search.snapshot, *id));
    search.snapshot.search_id(*id, search.options, sink);
  }
}

void search_many(Database& database, Call& call) {
  const Search search(database, call);
  Text text(call);
  text.options.ids_from_lines = true;
  text.options.doubted_columns = search.snapshot.unusual_columns();
  const index::Input input = text.check(with_conventions(search.snapshot.settings(), call.options));

  formats::Columns columns{"line", "id", "matches", "total"};
  if (search.options.explain) columns.emplace_back("explain");
  formats::RowStream stream(call.begin_rows(), columns);
  input.rows.read(kBatchRows, [&](const formats::Rows& rows) {
    const storage::AnswerSink sink = [&](std::size_t row, const index::Answer& answer,
                                         const index::SearchStats& stats) {
      search.write(stream.begin_row().key("line").number(rows.lines[row]).key("id").text(rows.ids[row]),
                   rows.values[row], answer, stats);
      stream.end_row();
    };
    search.snapshot.search(rows.values, search.options, sink, call.context);
  });
}

// The index knows nothing of meta. So the records that pass are joined as a file's rows would be, at a cost
// that falls with their number. With another collection, that one is the left side, to keep the usual order.
void join_selected(Call& call, const storage::Snapshot& snapshot, const storage::Snapshot* other,
                   std::optional<index::Distance> threshold, const index::PairSink& sink) {
  const index::Filter filter = filter_over(snapshot, call.options);
  if (other != nullptr) snapshot.require_comparable_with(*other);
  if (const auto field = call.options.text("across")) require_across(snapshot, other, *field);
  index::Settings settings = snapshot.settings();
  settings.threshold = threshold.value_or(settings.threshold);
  settings.algorithm = index::kAutomatic;
  const formats::RowSet ours = snapshot.rows(filter);
  const formats::RowSet theirs = other == nullptr ? formats::RowSet() : other->rows(filter);
  const auto wanted = [&] {
    return other == nullptr ? index::memory_to_join(settings, ours)
                            : index::memory_to_index(settings, theirs);
  };
  const index::OneShot join{settings, call.memory_for_join(wanted), call.context};
  if (other == nullptr) return pairs_across(call.options, join, ours, sink);
  pairs_across(call.options, join, theirs, ours,
               [&](auto left, auto right, index::Distance distance) { sink(right, left, distance); });
}

void pairs(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot_to_stream();
  const auto threshold = threshold_from(call.options, snapshot.settings());
  const auto with = call.options.text("with");
  const storage::Snapshot other = with ? database.find(*with)->snapshot_to_stream() : snapshot;
  const auto look_up = [](const storage::Snapshot& in) {
    return [&in](std::string_view id) { return IdAndValue{id, value_of(in, id)}; };
  };
  const index::PairSink sink =
      wants_clauses(call.options, snapshot.settings())
          ? stream_explained_pairs(call.begin_rows(), snapshot.settings(), look_up(snapshot), look_up(other))
          : stream_pairs(call.begin_rows(), snapshot.settings());
  if (!filter_from(call.options).empty() || call.options.text("across")) {
    join_selected(call, snapshot, with ? &other : nullptr, threshold, sink);
  } else if (with) {
    snapshot.pairs_with(other, threshold, sink, call.context);
  } else {
    snapshot.pairs(threshold, sink, call.context);
  }
}

void groups(Database& database, Call& call) {
  const index::Cohesion cohesion = cohesion_from(call.options);
  const storage::Snapshot snapshot = database.find(call.name)->snapshot_to_stream();
  if (cohesion.is_zero()) return snapshot.groups(stream_groups(call.begin_rows()), call.context);
  // Nothing tells how large the largest group is, so this takes all that a join may.
  const std::uint64_t memory = call.memory_for_join([] { return index::kUnboundedMemory; });
  snapshot.cohesive_groups(cohesion, memory, stream_groups(call.begin_rows()), call.context);
}

}  // namespace

Implementations search_verbs() {
  return {{"search", search_one}, {"search_rows", search_many}, {"pairs", pairs}, {"groups", groups}};
}

}  // namespace nearjoin::engine
