#include <fmt/format.h>

#include "engine/fields.h"
#include "formats/write/row_stream.h"
#include "index/model/values.h"
#include "server/http/failure.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

constexpr engine::Include kWholeRecord{.value = true, .meta = true};

// A record's id comes in the path, or in the query, where no proxy rewrites it.
std::string id_in(const Call& call) { return call.id.empty() ? call.query.required("id") : call.id; }

storage::StoreOptions store_options(const Query& query) {
  storage::StoreOptions options{.skip_matching = query.choice("on_match", {"store", "skip"}) == "skip"};
  const std::string_view results = query.choice("results", {"matched", "all", "none"});
  if (results == "all") options.report = storage::Report::all;
  if (results == "none") options.report = storage::Report::none;
  options.limit = query.count("limit").value_or(options.limit);
  return options;
}

void write_outcome(formats::JsonWriter& json, const storage::Outcome& outcome,
                   const index::Settings& settings, engine::Include include) {
  json.begin_object().key("line").number(outcome.line).key("id");
  if (outcome.id.empty()) {
    json.null();
  } else {
    json.text(outcome.id);
  }
  json.key("stored").boolean(outcome.result == storage::WriteResult::stored);
  engine::write_answer(json, outcome.answer, settings, include);
  json.end_object();
}

void copy(const Spool& from, formats::OutputBuffer& to) {
  std::string block(std::min<std::uint64_t>(from.size(), formats::OutputBuffer::kDrainBytes), '\0');
  for (std::uint64_t offset = 0; offset < from.size(); offset += block.size()) {
    to.append({block.data(), from.read_at(offset, block)});
  }
}

}  // namespace

void store_records(const Call& call) {
  const engine::Include include = engine::include_from(call.query);
  storage::StoreOptions options = store_options(call.query);
  options.ids_only = !include.value && !include.meta;
  formats::InputOptions input_options = call.input_options();
  input_options.skip_errors = call.query.choice("on_error", {"reject", "skip"}) == "skip";
  const auto collection = call.collection();
  const index::Input input =
      index::check_input(call.body(), collection->snapshot().settings(), input_options);

  // Results wait in a spool: the counts precede them, and a slow client must not hold up other writers.
  const std::filesystem::path scratch = call.database.scratch_folder();
  Spool spool(scratch);
  formats::OutputBuffer results([&](std::string_view bytes) { spool.append(bytes); });
  formats::JsonWriter results_json(results);
  const storage::StoreCounts counts = collection->store(
      input.rows, options,
      [&](const storage::Outcome& outcome) { write_outcome(results_json, outcome, input.settings, include); },
      call.response.context);

  formats::JsonWriter json(call.response.body);
  json.begin_object().key("stored").number(counts.stored).key("replaced").number(counts.replaced);
  json.key("unchanged")
      .number(counts.unchanged)
      .key("skipped")
      .number(counts.skipped)
      .key("empty")
      .number(counts.empty);
  json.key("matched").number(counts.matched).key("failed").number(input.failed);
  write_row_errors(json.key("errors"), input.errors);
  json.key("results").begin_array();
  copy(spool, call.response.body);
  call.response.body.append(results.view());
  json.end_array().end_object().end_line();
}

void export_records(const Call& call) {
  const storage::Snapshot snapshot = call.collection()->snapshot_to_stream();
  const index::Settings& settings = snapshot.settings();
  formats::RowStream stream(call.row_output(), {"id", "value", "meta"});
  snapshot.records([&](const index::Record& record) {
    engine::write_record(stream.begin_row(), record, settings, kWholeRecord);
    stream.end_row();
  });
}

void get_record(const Call& call) {
  const storage::Snapshot snapshot = call.snapshot();
  formats::JsonWriter json(call.response.body);
  snapshot.get(id_in(call), [&](const index::Record& record, std::optional<std::string_view> group) {
    engine::write_record(json.begin_object(), record, snapshot.settings(), kWholeRecord);
    if (group) {
      json.key("group").text(*group);
    } else {
      json.key("group").null();
    }
    json.end_object().end_line();
  });
}

void delete_record(const Call& call) {
  Strings ids;
  ids.push_back(id_in(call));
  if (call.collection()->remove(ids) == 0) {
    throw Error(ErrorCode::not_found, fmt::format("'{}' has no record with the id '{}'", call.name, ids[0]));
  }
  call.response.status = 204;
}

void delete_records(const Call& call) {
  const auto collection = call.collection();
  std::uint64_t asked = 0;
  std::uint64_t deleted = 0;
  formats::read_ids(call.body(), call.input_options(), [&](const Strings& ids) {
    call.response.context.check();
    asked += ids.size();
    deleted += collection->remove(ids);
  });
  formats::JsonWriter json(call.response.body);
  json.begin_object().key("deleted").number(deleted).key("missing").number(asked - deleted);
  json.end_object().end_line();
}

}  // namespace nearjoin::server
