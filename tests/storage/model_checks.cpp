#include "tests/storage/model_checks.h"

#include <limits>
#include <set>

namespace nearjoin::storage {
namespace {

using Neighbours = std::vector<Model::Neighbour>;

index::Record record_of(const PlainRow& row) { return {.id = row.id, .value = row.value, .meta = row.meta}; }

std::string record_text(const index::Record& record, bool with_meta = true) {
  return fmt::format("{} = {} with {}", record.id, record.value, with_meta ? record.meta : "any meta");
}

void write_total(Transcript& out, const std::string& label, std::uint64_t total) {
  out.push_back(fmt::format("{} has {} matches", label, total));
}

void write_answer(Transcript& out, const std::string& label, const index::Answer& answer,
                  bool with_meta = true) {
  write_total(out, label, answer.total);
  for (const index::Match& match : answer.matches()) {
    out.push_back(pair_text(label, record_text(match.record, with_meta), match.distance));
  }
}

void write_answer(Transcript& out, const std::string& label, const Model& model, const Neighbours& neighbours,
                  std::uint64_t limit, bool with_meta = true) {
  write_total(out, label, neighbours.size());
  for (std::size_t i = 0; i < std::min<std::uint64_t>(neighbours.size(), limit); ++i) {
    const auto [distance, record] = neighbours[i];
    out.push_back(pair_text(label, record_text(record_of(model[record]), with_meta), distance));
  }
}

Neighbours search_model(const Model& model, std::string_view value, const SearchOptions& options,
                        std::optional<std::size_t> except = {}) {
  if (!options.nearest) return model.search(value, options.threshold, except);
  constexpr index::Distance kAnyDistance{std::numeric_limits<std::uint32_t>::max()};
  Neighbours found = model.search(value, options.threshold.value_or(kAnyDistance), except);
  found.resize(std::min<std::uint64_t>(found.size(), *options.nearest));
  return found;
}

AnswerSink write_answers(Transcript& out) {
  return [&out](std::size_t query, const index::Answer& answer, const index::SearchStats&) {
    write_answer(out, fmt::format("query {}", query), answer);
  };
}

std::string outcome_label(std::uint64_t line, std::string_view id, WriteResult result) {
  constexpr const char* kFates[] = {"stored", "unchanged", "skipped"};
  return fmt::format("line {}, {}, {},", line, id, kFates[static_cast<int>(result)]);
}

std::string counts_text(const StoreCounts& counts) {
  return fmt::format("{} stored, {} replaced, {} unchanged, {} skipped, {} empty, {} matched", counts.stored,
                     counts.replaced, counts.unchanged, counts.skipped, counts.empty, counts.matched);
}

Strings strings_of(const std::vector<std::string>& list) {
  Strings strings;
  for (const std::string& text : list) strings.push_back(text);
  return strings;
}

void expect_not_found(const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "an unknown id was found";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::not_found) << error.what();
  }
}

struct ModelOutcome {
  WriteResult result;
  std::optional<std::size_t> record;  // the new one
  Neighbours matches;
  bool replaces = false;
};

ModelOutcome store_in_model(Model& model, const PlainRow& row, bool skip_matching) {
  const auto known = row.id.empty() ? std::nullopt : model.find(row.id);
  if (known && model[*known].value == row.value) {
    if (!row.meta.empty()) model[*known].meta = row.meta;
    return {WriteResult::unchanged, std::nullopt, {}};
  }
  Neighbours matches = model.search(row.value, std::nullopt, known);
  if (skip_matching && !matches.empty()) return {WriteResult::skipped, std::nullopt, std::move(matches)};
  if (known) model.remove(*known);
  return {WriteResult::stored, model.add(row), std::move(matches), known.has_value()};
}

void learn_assigned_ids(const Snapshot& snapshot, Model& model) {
  const std::vector<std::size_t> records = model.records();
  std::set<std::string_view> ids;
  std::size_t position = 0;
  snapshot.records([&](const index::Record& stored) {
    if (position == records.size()) return;
    std::string& id = model[records[position++]].id;
    if (id.empty()) id = stored.id;
    EXPECT_TRUE(!id.empty() && ids.insert(id).second) << "the id '" << id << "' is not a record's own";
  });
}

}  // namespace

void check_store(Collection& collection, Model& model, const std::vector<PlainRow>& rows,
                 const StoreOptions& options) {
  std::vector<ModelOutcome> outcomes;
  StoreCounts expected_counts;
  for (const PlainRow& row : rows) {
    const ModelOutcome& outcome = outcomes.emplace_back(store_in_model(model, row, options.skip_matching));
    expected_counts.stored += outcome.result == WriteResult::stored ? 1 : 0;
    expected_counts.replaced += outcome.replaces ? 1 : 0;
    expected_counts.unchanged += outcome.result == WriteResult::unchanged ? 1 : 0;
    expected_counts.skipped += outcome.result == WriteResult::skipped ? 1 : 0;
    expected_counts.empty += row.value.empty() ? 1 : 0;
    expected_counts.matched += outcome.matches.empty() ? 0 : 1;
  }
  // If the request itself gives a record new meta, a match may show the old or the new.
  const bool with_meta = expected_counts.unchanged == 0;

  Transcript actual;
  const auto write_outcome = [&](const Outcome& outcome) {
    write_answer(actual, outcome_label(outcome.line, outcome.id, outcome.result), outcome.answer, with_meta);
  };
  const StoreCounts counts = collection.store(row_set_of(rows), options, write_outcome, {});
  EXPECT_EQ(counts_text(counts), counts_text(expected_counts));
  learn_assigned_ids(collection.snapshot(), model);

  Transcript expected;
  for (std::size_t i = 0; i < rows.size() && options.report != Report::none; ++i) {
    const auto& [result, record, matches, replaces] = outcomes[i];
    if (options.report == Report::matched && matches.empty()) continue;
    const std::string label = outcome_label(i + 1, record ? model[*record].id : rows[i].id, result);
    write_answer(expected, label, model, matches, options.limit, with_meta);
  }
  EXPECT_TRUE(same(actual, expected)) << "in the outcomes";
}

void check_remove(Collection& collection, Model& model, const std::vector<std::string>& ids) {
  std::uint64_t removed = 0;
  for (const std::string& id : ids) {
    if (const auto record = model.find(id)) {
      model.remove(*record);
      ++removed;
    }
  }
  EXPECT_EQ(collection.remove(strings_of(ids)), removed);
}

void check_records(const Snapshot& snapshot, const Model& model) {
  Transcript actual;
  Transcript expected;
  snapshot.records([&](const index::Record& record) { actual.push_back(record_text(record)); });
  for (const std::size_t record : model.records()) expected.push_back(record_text(record_of(model[record])));
  EXPECT_TRUE(same(actual, expected)) << "in the records";
  EXPECT_EQ(snapshot.record_count(), expected.size());
}

void check_groups(const Snapshot& snapshot, const Model& model) {
  Transcript actual;
  Transcript expected;
  snapshot.groups(write_groups(actual));
  model.groups(write_groups(expected));
  EXPECT_TRUE(same(sorted(actual), sorted(expected))) << "in the groups";
  EXPECT_EQ(snapshot.group_count(), expected.size());
}

void check_pairs(const Snapshot& snapshot, const Model& model, std::optional<index::Distance> threshold) {
  Transcript actual;
  Transcript expected;
  snapshot.pairs(threshold, write_pairs(actual), {});
  model.pairs(threshold, write_pairs(expected));
  EXPECT_TRUE(same(actual, expected)) << "in the pairs" << (threshold ? " at another threshold" : "");
}

void check_pairs_with(const Snapshot& snapshot, const Model& model, const Snapshot& other,
                      const Model& other_model, std::optional<index::Distance> threshold) {
  Transcript actual;
  Transcript expected;
  snapshot.pairs_with(other, threshold, write_pairs(actual), {});
  for (const std::size_t record : model.records()) {
    for (const auto [distance, match] :
         other_model.search(model[record].value, threshold.value_or(snapshot.settings().threshold))) {
      expected.push_back(pair_text(model[record].id, other_model[match].id, distance));
    }
  }
  EXPECT_TRUE(same(sorted(actual), sorted(expected))) << "in the pairs with another collection";
}

void check_search(const Snapshot& snapshot, const Model& model, const std::vector<std::string>& queries,
                  const SearchOptions& options) {
  Transcript actual;
  Transcript expected;
  snapshot.search(strings_of(queries), options, write_answers(actual), {});
  for (std::size_t i = 0; i < queries.size(); ++i) {
    write_answer(expected, fmt::format("query {}", i), model, search_model(model, queries[i], options),
                 options.limit);
  }
  EXPECT_TRUE(same(actual, expected)) << "in a search" << (options.threshold ? " at another threshold" : "");
}

void check_ids(const Snapshot& snapshot, const Model& model, const std::vector<std::string>& ids,
               const SearchOptions& options) {
  std::map<std::size_t, std::string_view> group_of;
  for (const auto& members : model.groups()) {
    for (const std::size_t member : members) group_of[member] = model[members.front()].id;
  }
  for (const std::string& id : ids) {
    Transcript actual;
    const auto get = [&] {
      snapshot.get(id, [&](const index::Record& record, std::optional<std::string_view> group) {
        actual.push_back(record_text(record));
        if (group) actual.push_back(fmt::format("in the group {}", *group));
      });
    };
    const auto search = [&] { snapshot.search_id(id, options, write_answers(actual)); };
    const auto record = model.find(id);
    if (!record) {
      expect_not_found(get);
      expect_not_found(search);
      continue;
    }
    get();
    search();
    Transcript expected{record_text(record_of(model[*record]))};
    if (group_of.contains(*record)) expected.push_back(fmt::format("in the group {}", group_of[*record]));
    write_answer(expected, "query 0", model, search_model(model, model[*record].value, options, record),
                 options.limit);
    EXPECT_TRUE(same(actual, expected)) << "for the id " << id;
  }
}

Transcript pairs_of(const Model& model) {
  Transcript pairs;
  model.pairs(std::nullopt, write_pairs(pairs));
  return sorted(std::move(pairs));
}

}  // namespace nearjoin::storage
