// The verbs that store, give and delete a collection's records.

#include <fmt/format.h>

#include "engine/answers.h"
#include "engine/database/run.h"
#include "engine/reading.h"

namespace nearjoin::engine {
namespace {

using storage::Database;

constexpr Include kWholeRecord{.value = true, .meta = true};

void write_outcome(formats::JsonWriter& json, const storage::Outcome& outcome,
                   const index::Settings& settings, Include include) {
  json.begin_object().key("line").number(outcome.line).key("id");
  outcome.id.empty() ? json.null() : json.text(outcome.id);
  json.key("stored").boolean(outcome.result == storage::WriteResult::stored);
  write_matches(json, outcome.answer, settings, include);
  json.end_object();
}

storage::StoreOptions store_options(const Parameters& given, Include include) {
  storage::StoreOptions options{.skip_matching = given.value("on_match") == "skip",
                                .limit = given.count("limit"),
                                .ids_only = !include.value && !include.meta};
  if (given.value("results") == "all") options.report = storage::Report::all;
  if (given.value("results") == "none") options.report = storage::Report::none;
  return options;
}

void store(Database& database, Call& call) {
  const Include include = include_from(call.options);
  const auto collection = database.find(call.name);
  Text text(call);
  text.options.skip_errors = call.options.value("on_error") == "skip";
  const index::Input input = text.check(collection->snapshot().settings());

  // The results wait in scratch space: the counts precede them, and a slow reader must not hold up writers.
  const Scratch spilled = call.scratch();
  std::uint64_t spilled_bytes = 0;
  formats::OutputBuffer results([&](std::string_view bytes) {
    spilled.append(bytes);
    spilled_bytes += bytes.size();
  });
  formats::JsonWriter results_json(results);
  const storage::StoreCounts counts = collection->store(
      input.rows, store_options(call.options, include),
      [&](const storage::Outcome& outcome) { write_outcome(results_json, outcome, input.settings, include); },
      call.context);

  formats::JsonWriter json(call.out);
  json.begin_object().key("stored").number(counts.stored).key("replaced").number(counts.replaced);
  json.key("unchanged").number(counts.unchanged).key("skipped").number(counts.skipped);
  json.key("empty").number(counts.empty).key("matched").number(counts.matched);
  write_row_errors(json.key("failed").number(input.failed).key("errors"), input.errors, call.wording());
  json.key("results").begin_array();
  std::string block(std::min<std::uint64_t>(spilled_bytes, formats::OutputBuffer::kDrainBytes), '\0');
  for (std::uint64_t offset = 0; offset < spilled_bytes; offset += block.size())
    call.out.append({block.data(), spilled.read_at(offset, block)});
  call.out.append(results.view());
  json.end_array().end_object().end_line();
}

void export_records(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot_to_stream();
  const index::Settings& settings = snapshot.settings();
  formats::RowStream stream(call.begin_rows(), {"id", "value", "meta"});
  snapshot.records([&](const index::Record& record) {
    write_record(stream.begin_row(), record, settings, kWholeRecord);
    stream.end_row();
  });
}

void get_record(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot();
  formats::JsonWriter json(call.out);
  snapshot.get(call.options.value("id"),
               [&](const index::Record& record, std::optional<std::string_view> group) {
                 write_record(json.begin_object(), record, snapshot.settings(), kWholeRecord);
                 group ? json.key("group").text(*group) : json.key("group").null();
                 json.end_object().end_line();
               });
}

void remove_record(Database& database, Call& call) {
  Strings ids;
  ids.push_back(call.options.value("id"));
  if (database.find(call.name)->remove(ids) == 0) {
    throw Error(ErrorCode::not_found,
                fmt::format("'{}' has no record with the id '{}'", call.name, verbatim(ids[0])));
  }
}

void remove(Database& database, Call& call) {
  const auto collection = database.find(call.name);
  std::uint64_t asked = 0;
  std::uint64_t deleted = 0;
  const Text text(call);
  formats::read_ids(text.source.bytes, text.options, [&](const Strings& ids) {
    call.context.check();
    asked += ids.size();
    deleted += collection->remove(ids);
  });
  formats::JsonWriter json(call.out);
  json.begin_object().key("deleted").number(deleted).key("missing").number(asked - deleted);
  json.end_object().end_line();
}

}  // namespace

Implementations record_verbs() {
  return {{"store", store},
          {"export", export_records},
          {"record", get_record},
          {"remove_record", remove_record},
          {"remove", remove}};
}

}  // namespace nearjoin::engine
