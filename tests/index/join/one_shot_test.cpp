#include "index/join/one_shot.h"

#include "index/metrics/registry.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/text_scenarios.h"
#include "tests/support/transcript.h"

namespace nearjoin::index {
namespace {

class OneShotJoin : public testing::TestWithParam<Scenario> {
 protected:
  // Some of the rows share an id.
  static std::vector<PlainRow> random_rows(std::size_t count) {
    Dice dice(count);
    ValueSource values(GetParam(), dice);
    std::vector<PlainRow> rows;
    for (std::size_t i = 0; i < count; ++i) {
      rows.push_back({std::to_string(dice.one_in(20) ? dice.below(count) : i), values.next(), ""});
    }
    return rows;
  }

  static std::vector<std::size_t> sizes() { return {0, 1, 2, 30, GetParam().rows}; }
  static Model empty_model() { return {GetParam().distance, GetParam().settings.threshold}; }
  static std::unique_ptr<OneShot> join(const formats::RowSet& rows) {
    return join_in_memory(GetParam().settings, rows, {});
  }
};

TEST_P(OneShotJoin, PairsAndGroupsAgreeWithBruteForce) {
  for (const std::size_t size : sizes()) {
    SCOPED_TRACE(fmt::format("{} rows", size));
    const std::vector<PlainRow> rows = random_rows(size);
    const formats::RowSet set = row_set_of(rows);
    Model model = empty_model();
    for (const PlainRow& row : rows) model.add(row);

    Transcript pairs;
    Transcript expected_pairs;
    join(set)->pairs(write_pairs(pairs));
    model.pairs(std::nullopt, write_pairs(expected_pairs));
    EXPECT_TRUE(same(sorted(pairs), sorted(expected_pairs)));

    Transcript groups;
    Transcript expected_groups;
    join(set)->groups(write_groups(groups));
    model.groups(write_groups(expected_groups));
    EXPECT_TRUE(same(sorted(groups), sorted(expected_groups)));
  }
}

TEST_P(OneShotJoin, DedupDropsOnlyRowsThatMatchAKeptOne) {
  for (const std::size_t size : sizes()) {
    SCOPED_TRACE(fmt::format("{} rows", size));
    const std::vector<PlainRow> rows = random_rows(size);
    Model kept = empty_model();
    Transcript expected;
    for (const PlainRow& row : rows) {
      const auto matches = kept.search(row.value);
      if (matches.empty()) kept.add(row);
      expected.push_back(
          matches.empty() ? row.id : pair_text(kept[matches[0].record].id, row.id, matches[0].distance));
    }

    const formats::RowSet set = row_set_of(rows);
    Transcript verdicts;
    join(set)->dedup(
        [&](const formats::Rows& batch, std::size_t row, const std::optional<Duplicate>& duplicate) {
          const std::string id(batch.ids[row]);
          verdicts.push_back(duplicate ? pair_text(duplicate->of, id, duplicate->distance) : id);
        });
    EXPECT_TRUE(same(verdicts, expected));
  }
}

Transcript pairs_of(const Settings& settings, const std::vector<std::string>& values) {
  std::vector<PlainRow> rows;
  for (const std::string& value : values) rows.push_back({std::to_string(rows.size()), value, ""});
  const formats::RowSet set = row_set_of(rows);
  Transcript pairs;
  join_in_memory(settings, set, {})->pairs(write_pairs(pairs));
  return sorted(pairs);
}

std::string code_of(std::uint64_t number) { return {reinterpret_cast<const char*>(&number), sizeof number}; }

TEST(ForcedJoin, TakesACodeWithMillionsOfKeysInShares) {
  EXPECT_EQ(pairs_of({.threshold = {17}, .bits = 24, .algorithm = "ball2"},
                     {code_of(0), code_of(0x1ffff), code_of(0xffffff)}),
            (Transcript{pair_text("0", "1", {17}), pair_text("1", "2", {7})}));
}

TEST(ForcedJoin, ListsTheKeysOfAVastRadiusInParts) {
  const std::string text(200, 'a');
  EXPECT_EQ(pairs_of({.metric = &kLevenshtein, .threshold = {70}, .algorithm = "splitting"},
                     {text, std::string(70, 'b') + text, text.substr(1) + 'c', "short"}),
            (Transcript{pair_text("0", "1", {70}), pair_text("0", "2", {1})}));
}

TEST(ForcedJoin, RefusesToStoreOneValueUnderBillionsOfKeys) {
  const formats::RowSet rows = row_set_of({{"only", code_of(1), ""}});
  const auto join = join_in_memory({.threshold = {20}, .algorithm = "ball2"}, rows, {});
  EXPECT_THROW(join->dedup([](auto&&...) {}), Error);
}

INSTANTIATE_TEST_SUITE_P(Hamming, OneShotJoin, testing::ValuesIn(hamming_scenarios()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Text, OneShotJoin, testing::ValuesIn(text_scenarios()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nearjoin::index
