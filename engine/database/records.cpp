// The verbs that store, give and delete a collection's records.

#include <fmt/format.h>

#include "base/cancellation.h"
#include "engine/answers.h"
#include "engine/conventions.h"
#include "engine/database/meta_fields.h"
#include "engine/database/run.h"
#include "engine/explainer.h"
#include "engine/reading.h"
#include "index/metrics/ttl.h"
#include "storage/write/ticket.h"

namespace nearjoin::engine {
namespace {

using storage::Database;

constexpr Include kWholeRecord{.value = true, .meta = true};
constexpr Include kRecordToStoreAgain{.value = true, .meta = true, .variants = true};

void write_outcome(formats::JsonWriter& json, const storage::Outcome& outcome,
                   const index::Settings& settings, Include include, Explainer* explainer) {
  if (explainer != nullptr) explainer->set_query(outcome.value);
  json.begin_object().key("line").number(outcome.line).key("id");
  outcome.id.empty() ? json.null() : json.text(outcome.id);
  json.key("stored").boolean(outcome.result == storage::WriteResult::stored);
  write_matches(json, outcome.answer, settings, include, explainer);
  json.end_object();
}

storage::StoreOptions store_options(const Call& call, Include include) {
  const Parameters& given = call.options;
  storage::StoreOptions options{.skip_matching = given.value("on_match") == "skip",
                                .limit = given.count("limit"),
                                .ids_only = !include.value && !include.meta && !given.is_true("explain"),
                                .ttl = given.count_if_given("ttl"),
                                .ticket = call.ticket};
  if (options.ttl > index::kLongestTtl) index::refuse_ttl();
  if (given.value("results") == "all") options.report = storage::Report::all;
  if (given.value("results") == "none") options.report = storage::Report::none;
  return options;
}

// Writes the answer to a store. The results wait in scratch space, so that the counts can precede them and a
// failure can have its own status. Once they are many, they go first, and as they come.
class StoreAnswer {
 public:
  StoreAnswer(Call& call, const index::Input& input, Include include)
      : call_(call), input_(input), include_(include), scratch_(call.scratch()) {}

  void add(const storage::Outcome& outcome) {
    may_stream_ = !outcome.holds_up_others;
    write_outcome(results_json_, outcome, input_.settings, include_, explainer_.get());
  }

  void finish(const storage::StoreCounts& counts) {
    if (!streams_) {
      write_counts(counts, json_.begin_object());
      json_.key("results").begin_array();
    }
    send_held();
    call_.out.append(results_.view());
    json_.end_array();
    if (streams_) write_counts(counts, json_);
    json_.end_object().end_line();
  }

 private:
  static constexpr std::uint64_t kMostHeld = std::uint64_t{8} << 20;

  void take(std::string_view results) {
    if (stop_.stop_requested()) throw Cancelled();
    if (!may_stream_ || (!streams_ && held_bytes_ + results.size() <= kMostHeld)) {
      scratch_.append(results);
      held_bytes_ += results.size();
      return;
    }
    if (!std::exchange(streams_, true)) json_.begin_object().key("results").begin_array();
    send_held();
    call_.out.append(results);
  }

  void send_held() {
    if (held_bytes_ == 0) return;
    std::string block(std::min<std::uint64_t>(held_bytes_, formats::OutputBuffer::kDrainBytes), '\0');
    for (std::uint64_t offset = 0; offset < held_bytes_; offset += block.size())
      call_.out.append({block.data(), scratch_.read_at(offset, block)});
    scratch_ = call_.scratch();
    held_bytes_ = 0;
  }

  void write_counts(const storage::StoreCounts& counts, formats::JsonWriter& json) const {
    json.key("stored").number(counts.stored).key("replaced").number(counts.replaced);
    json.key("unchanged").number(counts.unchanged).key("skipped").number(counts.skipped);
    json.key("empty").number(counts.empty).key("matched").number(counts.matched);
    if (counts.results_omitted > 0) json.key("results_omitted").number(counts.results_omitted);
    write_row_errors(json.key("failed").number(input_.failed).key("errors"), input_.errors, call_.wording());
  }

  Call& call_;
  const index::Input& input_;
  Include include_;
  std::unique_ptr<Explainer> explainer_ = Explainer::if_wanted(call_.options, input_.settings);
  std::stop_token stop_ = CancellationScope::token();  // add() may run on another writer's thread
  formats::JsonWriter json_{call_.out};
  formats::OutputBuffer results_{std::bind_front(&StoreAnswer::take, this)};
  formats::JsonWriter results_json_{results_};
  Scratch scratch_;
  std::uint64_t held_bytes_ = 0;
  bool may_stream_ = false;
  bool streams_ = false;
};

void store(Database& database, Call& call) {
  const Include include = include_from(call.options);
  const auto collection = database.find(call.name);
  Text text(call);
  text.options.skip_errors = call.options.value("on_error") == "skip";
  text.options.doubted_columns = call.ticket != nullptr
                                     ? call.ticket->pin_unusual_columns(collection->snapshot().version())
                                     : collection->snapshot().unusual_columns();
  const index::Input input = text.check(with_conventions(collection->snapshot().settings(), call.options));
  storage::StoreOptions options = store_options(call, include);
  options.unusual_columns = input.unusual_columns;
  StoreAnswer answer(call, input, include);
  answer.finish(
      collection->store(input.rows, options, std::bind_front(&StoreAnswer::add, &answer), call.context));
}

bool any_needs_read_as(const storage::Snapshot& snapshot, const ReadAsFinder& finder) {
  bool found = false;
  if (snapshot.settings().has_conventions()) {
    snapshot.records([&](const index::Record& record) {
      stop_if_cancelled();
      found = found || !finder.of(record).empty();
    });
  }
  return found;
}

void export_records(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot_to_stream();
  const index::Filter filter = filter_over(snapshot, call.options);
  const index::Settings& settings = snapshot.settings();
  const formats::RowOutput output = call.begin_rows();
  const bool has_expiry_column = output.csv && (settings.ttl > 0 || snapshot.has_expiring_records());
  const ReadAsFinder finder(settings);
  const bool has_read_as_column = output.csv && any_needs_read_as(snapshot, finder);
  formats::Columns columns{"id", "value", "meta"};
  if (has_expiry_column) columns.emplace_back("expires_at");
  if (has_read_as_column) columns.emplace_back("read_as");
  formats::RowStream stream(output, columns);
  snapshot.records([&](const index::Record& record) {
    if (!filter.passes(record.meta)) return;
    write_record(stream.begin_row(), record, settings, kRecordToStoreAgain);
    if (has_expiry_column && record.expires_at == 0) stream.row().key("expires_at").null();
    if (const std::string read_as = finder.of(record); has_read_as_column || !read_as.empty())
      stream.row().key("read_as").json(read_as.empty() ? "null" : read_as);
    stream.end_row();
  });
}

void get_record(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot();
  formats::JsonWriter json(call.out);
  snapshot.get(call.options.value("id"),
               [&](const index::Record& record, std::optional<std::string_view> group) {
                 write_record(json.begin_object(), record, snapshot.settings(), kWholeRecord);
                 ReadAsFinder(snapshot.settings()).write(json, record);
                 group ? json.key("group").text(*group) : json.key("group").null();
                 json.end_object().end_line();
               });
}

void remove_record(Database& database, Call& call) {
  Strings ids;
  ids.push_back(call.options.value("id"));
  if (database.find(call.name)->remove(ids, call.ticket) == 0) {
    throw Error(ErrorCode::not_found,
                fmt::format("'{}' has no record with the id '{}'", call.name, verbatim(ids[0])));
  }
}

std::uint64_t remove_by_filter(storage::Collection& collection, Call& call) {
  const index::Filter filter = filter_to_delete_from(collection.snapshot(), call.options);
  if (call.open(0, {}).size > 0) refuse("give either ids or '⟦filter⟧', and not both");
  return collection.remove_passing(filter, call.ticket);
}

void remove(Database& database, Call& call) {
  const auto collection = database.find(call.name);
  std::uint64_t asked = 0;
  std::uint64_t deleted = 0;
  if (call.options.text("filter")) {
    asked = deleted = remove_by_filter(*collection, call);
  } else {
    const Text text(call);
    formats::read_ids(text.source.bytes, text.options, [&](const Strings& ids) {
      asked += ids.size();
      deleted += collection->remove(ids, call.ticket);
    });
  }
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
