#include <gmock/gmock.h>

#include "index/join/one_shot.h"
#include "index/schemes/planner.h"
#include "index/search/index.h"
#include "tests/support/rule_scenarios.h"
#include "tests/support/transcript.h"

namespace nearjoin::index {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::vector<Cells> random_table(Dice& dice, std::size_t count) {
  std::vector<Cells> table;
  while (table.size() < count) {
    const Cells earlier = table.empty() ? random_cells(dice) : dice.pick(table);
    table.push_back(dice.one_in(2)   ? random_cells(dice)
                    : dice.one_in(4) ? earlier
                                     : cells_near(earlier, dice));
  }
  return table;
}

formats::RowSet rows_of(const Settings& settings, const std::vector<Cells>& table) {
  std::vector<PlainRow> rows;
  rows.reserve(table.size());
  for (const Cells& cells : table)
    rows.push_back({std::to_string(rows.size()), value_under(settings, cells)});
  return row_set_of(std::move(rows));
}

// The plan is made for a far larger table, so that it has passes of several conditions, and is read back from
// its stored form.
Transcript pairs_by_a_stored_plan(const Settings& settings, const formats::RowSet& set) {
  const Plan plan = choose_plan(settings, {Use::stored, 1'000'000, set.sample});
  Index index = Index::of(make_scheme(settings, plan_from_json(settings, plan_to_json(settings, plan))));
  Transcript pairs;
  set.read(set.count, [&](const formats::Rows& rows) {
    Postings postings;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!rows.values[row].empty()) postings.add(rows.values[row], row);
    }
    index.apply({}, postings, InsertMode::all_new);
    index.search({postings.values, settings.threshold, rows.size(), {}, store_of(rows.values)}, {},
                 [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
                   for (const Hit& hit : hits) {
                     const Ref asker = postings.refs[hit.query];
                     if (hit.ref < asker)
                       pairs.push_back(pair_text(rows.ids[hit.ref], rows.ids[asker], hit.distance));
                   }
                 });
  });
  return sorted(pairs);
}

TEST(Rules, RandomOnesAgreeWithBruteForce) {
  for (std::uint64_t seed = 0; seed < 64 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const Settings settings =
        seed < 40 ? random_rule(dice, "passes")
                  : settings_from_json({{"rule", random_scored_rule(dice)}, {"algorithm", "passes"}});
    SCOPED_TRACE(settings.rule.json);
    const std::vector<Cells> table = random_table(dice, 80);
    const PlainRule plain(settings);
    Transcript expected;
    for (std::size_t b = 0; b < table.size(); ++b) {
      for (std::size_t a = 0; a < b; ++a) {
        if (const Distance distance = plain.distance(table[a], table[b]); distance != kAnyDistance)
          expected.push_back(pair_text(std::to_string(a), std::to_string(b), distance));
      }
    }
    const formats::RowSet rows = rows_of(settings, table);
    for (const auto& [algorithm, memory] :
         {std::pair("passes", kUnboundedMemory), {"naive", kUnboundedMemory}, {"passes", 20'000}}) {
      OneShot join{settings, memory};
      join.settings.algorithm = algorithm;
      Transcript pairs;
      join.pairs(rows, write_pairs(pairs));
      EXPECT_TRUE(same(pairs, expected)) << algorithm << " in " << memory;
    }
    EXPECT_TRUE(same(pairs_by_a_stored_plan(settings, rows), sorted(expected)));
  }
}

Settings with_rule(const std::string& rule) { return settings_from_json({{"rule", json::parse(rule)}}); }

// Five columns of eight values each, and a country that all rows share.
formats::RowSet coarse_rows(const Settings& settings, std::size_t count) {
  Dice dice(1);
  std::vector<Cells> table(count, {{"country", "uk"}});
  for (Cells& cells : table) {
    for (const char* field : {"a", "b", "c", "d", "e"}) cells[field] = std::to_string(dice.below(8));
  }
  return rows_of(settings, table);
}

json equal_on(std::initializer_list<const char*> fields) {
  json clauses;
  for (const char* field : fields) clauses.push_back({{"field", field}, {"metric", "equal"}});
  return clauses;
}

TEST(Rules, CommonValuesAreCombinedUntilTheySelect) {
  const Settings settings = with_rule(json{{"all", equal_on({"country", "a", "b", "c", "d", "e"})}}.dump());
  const Cost cost = OneShot{settings}.cost(coarse_rows(settings, 20'000)).cost;
  EXPECT_EQ(cost.algorithm, "passes");
  EXPECT_LT(cost.comparisons, 20'000.0 * 20'000 / 500);
}

TEST(Rules, ManyColumnsOfFewValuesAreCombinedToo) {
  const auto fields = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"};
  Dice dice(1);
  std::vector<Cells> table(20'000);
  for (Cells& cells : table) {
    for (const char* field : fields) cells[field] = std::to_string(dice.below(3));
  }
  for (const unsigned needed : {12, 11}) {
    const Settings settings = with_rule(json{{"at_least", needed}, {"of", equal_on(fields)}}.dump());
    const formats::RowSet rows = rows_of(settings, table);
    const OneShot join{settings};
    EXPECT_LT(join.cost(rows).cost.comparisons, 20'000.0 * 20'000 / 200) << needed;

    const std::vector<Cells> some(table.begin(), table.begin() + 1500);
    Transcript expected;
    OneShot naive{settings};
    naive.settings.algorithm = kNaive;
    naive.pairs(rows_of(settings, some), write_pairs(expected));
    EXPECT_TRUE(same(pairs_by_a_stored_plan(settings, rows_of(settings, some)), sorted(expected)));
  }
}

TEST(Rules, APlanIsReadyForACommonValueThatComesLater) {
  const Settings settings = with_rule(R"({"all": [{"field": "a", "metric": "equal"},
      {"field": "b", "metric": "equal"}, {"field": "c", "metric": "osa", "radius": 1}]})");
  Dice dice(1);
  std::vector<Cells> table(2000);
  for (Cells& cells : table) {
    for (const char* field : {"a", "b", "c"}) cells[field] = std::to_string(dice.below(1 << 30));
  }
  const json plan =
      plan_to_json(settings, choose_plan(settings, {Use::stored, 100'000, rows_of(settings, table).sample}));
  EXPECT_THAT(plan.dump(), HasSubstr(R"("keyed":[0,2],"sketched":2)"));
}

TEST(Rules, OneThatNoIndexServesIsRefusedWithItsCost) {
  const Settings settings = with_rule(json{{"any", equal_on({"country", "a", "b", "c", "d", "e"})}}.dump());
  const formats::RowSet rows = coarse_rows(settings, 2000);
  EXPECT_NO_THROW(refuse_if_hopeless(settings, {Use::one_shot, 2000, rows.sample}));
  const auto plan = [&] { refuse_if_hopeless(settings, {Use::one_shot, 1'000'000, rows.sample}); };
  EXPECT_THAT(plan, testing::ThrowsMessage<Error>(HasSubstr("comparisons")));
}

TEST(Rules, AWrongOneIsRefusedWithItsPathAndCause) {
  const std::string clause = R"({"field": "a", "metric": "equal"})";
  std::string deep = clause;
  for (int i = 0; i < 9; ++i) deep = fmt::format(R"({{"all": [{}]}})", deep);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[]", "must be an object"},
      {R"({"any": []})", "one or more"},
      {R"({"any": [)" + clause + R"(, {"all": [{"field": "b", "metric": "osa"}]}]})",
       "at any[1].all[0]: radius is required"},
      {R"({"all": [{"field": "a"}]})", "at all[0]: a clause needs a metric"},
      {R"({"all": [{"field": "a", "metric": "equal", "weight": 2}]})", "only in the list of an at_least"},
      {R"({"at_least": 2, "of": [)" + clause + "]}", "add up to no more than 1"},
      {R"({"at_least": 0.1234567, "of": [)" + clause + "]}", "at most 6 decimals"},
      {R"({"at_least": 0, "of": [)" + clause + "]}", "two empty rows"},
      {R"({"field": "a", "metric": "equal", "blank": "match"})", "two empty rows"},
      {R"({"field": "a", "metric": "equal", "blank": true})", "blank must be"},
      {R"({"field": [], "metric": "equal"})", "field must be"},
      {R"({"field": "a", "metric": "none"})", "compares no values"},
      {R"({"field": "a", "all": []})", "exactly one of"},
      {deep, "at most 8 deep"},
      {std::string(5000, '[') + std::string(5000, ']'), "at most 8 deep"},
      {json{{"any", json(257, json::parse(clause))}}.dump(), "at any[256]: a rule has at most 256"}};
  for (const auto& [rule, cause] : cases) {
    json settings;
    settings["rule"] = json::parse(rule);
    EXPECT_THAT([&] { settings_from_json(settings); }, testing::ThrowsMessage<Error>(HasSubstr(cause)));
  }
}

TEST(Rules, SettingsAreReadBack) {
  Dice dice(1);
  for (int i = 0; i < 20; ++i) {
    const Settings settings = random_rule(dice, "auto");
    EXPECT_EQ(settings_from_json(settings_to_json(settings)), settings);
  }
}

}  // namespace
}  // namespace nearjoin::index
