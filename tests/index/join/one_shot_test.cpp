#include "index/join/one_shot.h"

#include "base/temporary_file.h"
#include "index/metrics/registry.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/rule_scenarios.h"
#include "tests/support/text_scenarios.h"
#include "tests/support/transcript.h"

namespace nearjoin::index {
namespace {

// With the first, a block or a batch has one value; with the second, some dozens. With the third, few rows
// fit but not their pairs.
constexpr std::array<std::uint64_t, 4> kMemories{0, 20'000, 200'000, kUnboundedMemory};

Transcript pairs_of(const OneShot& join, const formats::RowSet& rows) {
  Transcript pairs;
  join.pairs(rows, write_pairs(pairs));
  return pairs;
}

Transcript verdicts_of(const OneShot& join, const formats::RowSet& rows) {
  Transcript verdicts;
  join.dedup(rows,
             [&](const formats::Rows& batch, std::size_t row, const std::optional<Duplicate>& duplicate) {
               const std::string id(batch.ids[row]);
               EXPECT_EQ(batch.lines[row], verdicts.size() + 1);
               verdicts.push_back(duplicate ? pair_text(duplicate->of, id, duplicate->distance) : id);
             });
  return verdicts;
}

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
  static void with_each_memory(std::size_t rows, const std::function<void(const OneShot&)>& check) {
    for (const std::uint64_t memory : std::span(kMemories).subspan(rows > 30 ? 1 : 0)) {
      SCOPED_TRACE(fmt::format("{} rows in {} bytes", rows, memory));
      check({GetParam().settings, memory});
      EXPECT_EQ(temporary_bytes_in_use(), 0U);
    }
  }

  // In order of the right row, then the left. If `is_self_join`, the left is the older.
  static Transcript plain_pairs(std::span<const PlainRow> left, std::span<const PlainRow> right,
                                bool is_self_join) {
    Transcript pairs;
    for (std::size_t b = 0; b < right.size(); ++b) {
      for (const PlainRow& a : left.first(is_self_join ? b : left.size())) {
        if (a.value.empty() || right[b].value.empty()) continue;
        const Distance distance = GetParam().distance(a.value, right[b].value);
        if (distance <= GetParam().settings.threshold)
          pairs.push_back(pair_text(a.id, right[b].id, distance));
      }
    }
    return pairs;
  }
};

TEST_P(OneShotJoin, PairsAndGroupsAgreeWithBruteForce) {
  for (const std::size_t size : sizes()) {
    const std::vector<PlainRow> rows = random_rows(size);
    const formats::RowSet set = row_set_of(rows);
    Model model = empty_model();
    for (const PlainRow& row : rows) model.add(row);
    const Transcript expected_pairs = plain_pairs(rows, rows, /*is_self_join=*/true);
    Transcript expected_groups;
    model.groups(write_groups(expected_groups));
    Transcript groups_in_memory;
    OneShot{GetParam().settings}.groups(set, write_groups(groups_in_memory));
    EXPECT_TRUE(same(sorted(groups_in_memory), sorted(expected_groups)));

    with_each_memory(size, [&](const OneShot& join) {
      EXPECT_TRUE(same(pairs_of(join, set), expected_pairs));
      Transcript groups;
      join.groups(set, write_groups(groups));
      EXPECT_TRUE(same(groups, groups_in_memory));
    });
  }
}

TEST_P(OneShotJoin, PairsAcrossTwoSetsAgreeWithBruteForce) {
  for (const std::size_t size : sizes()) {
    const std::vector<PlainRow> rows = random_rows(size);
    const auto middle = rows.begin() + std::ssize(rows) * 2 / 3;
    const std::vector<PlainRow> left(rows.begin(), middle);
    const std::vector<PlainRow> right(middle, rows.end());
    const Transcript expected = plain_pairs(left, right, /*is_self_join=*/false);
    with_each_memory(size, [&](const OneShot& join) {
      Transcript pairs;
      join.cross(row_set_of(left), row_set_of(right), write_pairs(pairs));
      EXPECT_TRUE(same(pairs, expected));
    });
  }
}

TEST_P(OneShotJoin, CostsTheSameWithAnyMemory) {
  const auto figures = [](const CountedCost& counted) {
    const Cost& cost = counted.cost;
    return std::tuple(cost.algorithm, cost.map, cost.communication, cost.comparisons, cost.reducers,
                      cost.fallback_share, counted.pairs);
  };
  for (const std::size_t size : sizes()) {
    const formats::RowSet set = row_set_of(random_rows(size));
    const auto expected = figures(OneShot{GetParam().settings}.cost(set));
    EXPECT_EQ(figures(OneShot{GetParam().settings, kMemories[1] + 20 * size}.cost(set)), expected) << size;
  }
}

TEST_P(OneShotJoin, DedupDropsOnlyRowsThatMatchAKeptOne) {
  for (const std::size_t size : sizes()) {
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
    with_each_memory(size, [&](const OneShot& join) { EXPECT_TRUE(same(verdicts_of(join, set), expected)); });
  }
}

Transcript pairs_of(const Settings& settings, const std::vector<std::string>& values) {
  std::vector<PlainRow> rows;
  for (const std::string& value : values) rows.push_back({std::to_string(rows.size()), value, ""});
  return sorted(pairs_of(OneShot{settings}, row_set_of(rows)));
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
  EXPECT_THROW(verdicts_of({{.threshold = {20}, .algorithm = "ball2"}}, rows), Error);
}

// Sets of a few hundred tokens, of which `common` are in all.
std::vector<PlainRow> long_sets(std::uint64_t common) {
  std::vector<PlainRow> rows;
  for (std::uint64_t row = 0; row < 150; ++row) {
    std::set<TokenHash> tokens;
    for (std::uint64_t i = 0; i < common; ++i) tokens.insert(numbered_token(i));
    for (std::uint64_t i = 0; i < 200 + row / 50; ++i)
      tokens.insert(numbered_token((row % 50 + 1) * 1000 + i));
    rows.push_back({std::to_string(row), set_of(tokens), ""});
  }
  return rows;
}

// Where most pairs are candidates, the values come back into memory.
TEST(SpilledJoin, ComparesLongValuesThatLieInAFile) {
  const Settings settings{.metric = &kJaccard, .threshold = {1, 2}, .algorithm = "naive"};
  for (const std::uint64_t common : {0, 300}) {
    const formats::RowSet rows = row_set_of(long_sets(common));
    const Transcript pairs = pairs_of({settings}, rows);
    const Transcript verdicts = verdicts_of({settings}, rows);
    ASSERT_EQ(pairs.size(), 150U);
    for (const std::uint64_t memory : {rows.bytes / 200, rows.bytes}) {
      EXPECT_TRUE(same(pairs_of({settings, memory}, rows), pairs));
      EXPECT_TRUE(same(verdicts_of({settings, memory}, rows), verdicts));
    }
  }
}

TEST(SpilledJoin, TakesOverWhenRowsAreLargerThanTheyWereSaidToBe) {
  formats::RowSet rows = row_set_of(long_sets(0));
  rows.bytes = 0;
  std::uint64_t spilled = 0;
  OneShot{{.metric = &kJaccard, .threshold = {1, 2}}, 100'000}.pairs(
      rows, [&](auto&&...) { spilled += temporary_bytes_in_use() > 0 ? 1 : 0; });
  EXPECT_EQ(spilled, 150U);
}

TEST(SpilledJoin, ReportsEachOfVeryManyPairsOnce) {
  constexpr std::size_t kRows = 1500;
  std::vector<PlainRow> rows;
  for (std::size_t row = 0; row < kRows; ++row) rows.push_back({code_of(row), code_of(row % 1460), ""});
  std::vector<bool> seen(kRows * kRows);
  std::size_t count = 0;
  OneShot{{.threshold = {16}, .bits = 16}, 8 << 20}.pairs(
      row_set_of(rows), [&](std::string_view a, std::string_view b, Distance /*distance*/) {
        std::array<std::uint64_t, 2> ends{};
        std::memcpy(&ends[0], a.data(), a.size());
        std::memcpy(&ends[1], b.data(), b.size());
        seen[ends[0] * kRows + ends[1]] = ends[0] < ends[1];
        ++count;
      });
  EXPECT_EQ(count, kRows * (kRows - 1) / 2);
  EXPECT_EQ(std::count(seen.begin(), seen.end(), true), count);
}

INSTANTIATE_TEST_SUITE_P(Hamming, OneShotJoin, testing::ValuesIn(hamming_scenarios()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Rules, OneShotJoin, testing::ValuesIn(rule_scenarios()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Text, OneShotJoin, testing::ValuesIn(text_scenarios()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nearjoin::index
