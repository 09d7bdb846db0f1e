#include <fmt/format.h>

#include "engine/fields.h"
#include "formats/write/row_stream.h"
#include "index/model/values.h"
#include "server/http/failure.h"
#include "server/routes/handlers.h"

namespace nearjoin {
namespace {

constexpr Include kWholeRecord{.value = true, .meta = true};

// A record's id comes in the path, or in the query, where no proxy rewrites it.
std::string id_in(const Call& call) { return call.id.empty() ? call.query.required("id") : call.id; }

StoreOptions store_options(const Query& query) {
  StoreOptions options{.skip_matching = query.choice("on_match", {"store", "skip"}) == "skip"};
  const std::string_view results = query.choice("results", {"matched", "all", "none"});
  if (results == "all") options.report = Report::all;
  if (results == "none") options.report = Report::none;
  options.limit = query.count("limit").value_or(options.limit);
  return options;
}

void write_outcome(JsonWriter& json, const Outcome& outcome, const Settings& settings, Include include) {
  json.begin_object().key("line").number(outcome.line).key("id");
  if (outcome.id.empty()) {
    json.null();
  } else {
    json.text(outcome.id);
  }
  json.key("stored").boolean(outcome.result == WriteResult::stored);
  write_answer(json, outcome.answer, settings, include);
  json.end_object();
}

void copy(const Spool& from, OutputBuffer& to) {
  std::string block(std::min<std::uint64_t>(from.size(), OutputBuffer::kDrainBytes), '\0');
  for (std::uint64_t offset = 0; offset < from.size(); offset += block.size()) {
    to.append({block.data(), from.read_at(offset, block)});
  }
}

}  // namespace

void store_records(const Call& call) {
  const Include include = include_from(call.query);
  StoreOptions options = store_options(call.query);
  options.ids_only = !include.value && !include.meta;
  InputOptions input_options = call.input_options();
  input_options.skip_errors = call.query.choice("on_error", {"reject", "skip"}) == "skip";
  const auto collection = call.collection();
  const Input input = check_input(call.body(), collection->snapshot().settings(), input_options);

  // Results wait in a spool: the counts precede them, and a slow client must not hold up other writers.
  const std::filesystem::path scratch = call.database.scratch_folder();
  Spool spool(scratch);
  OutputBuffer results([&](std::string_view bytes) { spool.append(bytes); });
  JsonWriter results_json(results);
  const StoreCounts counts = collection->store(
      input.rows, options,
      [&](const Outcome& outcome) { write_outcome(results_json, outcome, input.settings, include); },
      call.response.context);

  JsonWriter json(call.response.body);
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
  const Snapshot snapshot = call.collection()->snapshot_to_stream();
  const Settings& settings = snapshot.settings();
  RowStream stream(call.row_output(), {"id", "value", "meta"});
  snapshot.records([&](const Record& record) {
    write_record(stream.begin_row(), record, settings, kWholeRecord);
    stream.end_row();
  });
}

void get_record(const Call& call) {
  const Snapshot snapshot = call.snapshot();
  JsonWriter json(call.response.body);
  snapshot.get(id_in(call), [&](const Record& record, std::optional<std::string_view> group) {
    write_record(json.begin_object(), record, snapshot.settings(), kWholeRecord);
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
  read_ids(call.body(), call.input_options(), [&](const Strings& ids) {
    call.response.context.check();
    asked += ids.size();
    deleted += collection->remove(ids);
  });
  JsonWriter json(call.response.body);
  json.begin_object().key("deleted").number(deleted).key("missing").number(asked - deleted);
  json.end_object().end_line();
}

}  // namespace nearjoin
