// Rules with a score, and the two metrics that weigh words.

#include <gmock/gmock.h>

#include "index/join/one_shot.h"
#include "index/rules/judge.h"
#include "tests/support/row_set.h"
#include "tests/support/rule_scenarios.h"
#include "tests/support/transcript.h"

namespace nearjoin::index {
namespace {

using nlohmann::json;
using testing::HasSubstr;

Settings with_rule(const json& rule) { return settings_from_json({{"rule", rule}, {"algorithm", "passes"}}); }

// Measures two texts as the one item of a score does.
class Meter {
 public:
  explicit Meter(const std::string& metric, const json& weights = {{"others", 1}})
      : settings_(with_rule(rule_for(metric, weights))) {}

  Distance operator()(const std::string& a, const std::string& b) {
    const std::string ours = value_under(settings_, {{"text", a}});
    const std::string theirs = value_under(settings_, {{"text", b}});
    judge_.set_query(ours);
    judge_.set_other(theirs);
    return std::min(judge_.scorer().distance(0).value_or(Distance{1}), Distance{1});
  }

 private:
  static json rule_for(const std::string& metric, const json& weights) {
    json rule = R"({"among": {"field": "text", "metric": "equal"},
        "score": {"at_least": 1, "of": [{"field": "text", "by_similarity": [[0, 0], [1, 1]]}]}})"_json;
    rule["score"]["of"][0].update({{"metric", metric}, {"word_weights", weights}});
    return rule;
  }

  Settings settings_;
  rules::Judge judge_{*settings_.rule.rule};
};

std::string random_words(Dice& dice, std::size_t most) {
  std::string text;
  for (std::size_t left = 1 + dice.below(most); left > 0; --left)
    text += fmt::format("t{} ", dice.below(1 + dice.below(40)));
  return text;
}

TEST(Cosine, IsTheExactFractionRoundedDown) {
  EXPECT_EQ(Meter("cosine")("a b", "b c"), (Distance{1, 2}));
  EXPECT_EQ(Meter("cosine")("a b a", "b"), (Distance{1'000'000 - 707'106, 1'000'000}));
  EXPECT_EQ(Meter("cosine", R"({"others": 4, "3": ["a"], "0": ["ltd"]})"_json)("a b", "b ltd"),
            (Distance{1, 5}));
  Dice dice(1);
  for (int round = 0; round < 20; ++round) {
    const json weights = random_word_weights(dice);
    Meter cosine("cosine", weights);
    for (int pair = 0; pair < 50; ++pair) {
      const std::string a = random_words(dice, 30);
      const std::string b = random_words(dice, 30);
      ASSERT_EQ(cosine(a, b), plain_cosine(a, b, weights)) << a << "and " << b << weights;
    }
  }
}

TEST(Cosine, ItsIndexMissesNoPairAtTheThreshold) {
  Dice dice(2);
  for (const double similarity : {0.1, 0.5, 0.6, 0.707106, 0.707107, 0.8, 0.95, 1.0}) {
    for (const json& weights : {json{{"others", 1}}, random_word_weights(dice)}) {
      const Settings settings = with_rule(
          {{"field", "text"}, {"metric", "cosine"}, {"similarity", similarity}, {"word_weights", weights}});
      const Distance threshold{static_cast<std::uint64_t>(std::llround((1 - similarity) * kMillion)),
                               kMillion};
      std::vector<std::string> texts;
      std::vector<PlainRow> rows;
      Transcript expected;
      while (rows.size() < 70) {
        const std::string text = random_words(dice, 5);
        for (std::size_t a = 0; a < texts.size(); ++a) {
          if (plain_cosine(texts[a], text, weights) <= threshold)
            expected.push_back(fmt::format("{} {}", a, rows.size()));
        }
        texts.push_back(text);
        rows.push_back({std::to_string(rows.size()), value_under(settings, {{"text", text}})});
      }
      Transcript found;
      OneShot{settings}.pairs(row_set_of(rows), [&](std::string_view a, std::string_view b, Distance) {
        found.push_back(fmt::format("{} {}", a, b));
      });
      EXPECT_TRUE(same(found, expected)) << settings.rule.json;
    }
  }
}

TEST(Fuzzy, ForgivesSlipsMoreThanConflicts) {
  Meter fuzzy("fuzzy");
  EXPECT_EQ(fuzzy("john lee", "lee john"), Distance{});
  EXPECT_EQ(fuzzy("play station", "playstation"), Distance{});
  EXPECT_EQ(fuzzy("john lee", "mary kim"), Distance{1});
  EXPECT_EQ(fuzzy("john lee", "mary lee"), (Distance{120, 220}));
  EXPECT_EQ(fuzzy("john lee", "lee"), (Distance{30, 130}));
  for (const auto& [text, slip, sibling] : {std::tuple("martha lee", "marhta lee", "mary lee"),
                                            {"john lee", "j lee", "k lee"},
                                            {"12 elm boulevard", "12 elm blvd", "14 elm boulevard"},
                                            {"sony vgnaw110j", "sony aw110", "sony vgnaw120j"}}) {
    EXPECT_LT(fuzzy(text, slip), (Distance{1, 5})) << slip;
    EXPECT_GT(fuzzy(text, sibling), (Distance{1, 2})) << sibling;
  }
}

TEST(Fuzzy, IsTheSameBothWays) {
  Dice dice(3);
  const auto text = [&] {
    std::string letters = "a";
    for (std::size_t left = dice.below(24); left > 0; --left)
      letters += dice.pick({"a", "a", "b", "b", "é", "1", " ", " "});
    return letters;
  };
  Meter fuzzy("fuzzy", R"({"others": 7, "2": ["a", "ab"]})"_json);
  for (int pair = 0; pair < 5000; ++pair) {
    const std::string a = text();
    const std::string b = text();
    ASSERT_EQ(fuzzy(a, b), fuzzy(b, a)) << a << " and " << b;
  }
}

TEST(Score, AWrongOneIsRefusedWithItsPathAndCause) {
  const json sound = R"({"among": {"field": "a", "metric": "equal"}, "tables": {"t": {"2": ["x"]}},
      "score": {"at_least": 1, "and": [{"at_least": 0, "from": ["a"]}], "or_equal_in": 1, "of": [
          {"field": "a", "metric": "fuzzy", "by_similarity": [[0, -1], [1, 2]], "common": "t"}]}})"_json;
  EXPECT_NO_THROW(with_rule(sound));
  for (const auto& [place, value, cause] : std::vector<std::array<std::string, 3>>{
           {"/among", R"({"field": "a", "metric": "fuzzy", "similarity": 0.5})", "only for a score"},
           {"/any", "[]", "does not belong beside score"},
           {"/tables", "[]", "at tables: this must be an object"},
           {"/tables/t", R"({"x": ["y"]})", "a weight in common"},
           {"/tables/t", R"({"2": [3]})", "common must be"},
           {"/score/of", "[]", "one or more fields"},
           {"/score/at_least", R"("1")", "at_least must be a number"},
           {"/score/or_equal_in", "0", "from 1"},
           {"/score/and", "{}", "and must be a list"},
           {"/score/and/0/from/0", R"("b")", "at score.and[0]: the score has no field"},
           {"/score/of/0/by_distance", "[[0, 1], [1, 0]]", "by_similarity or by_distance"},
           {"/score/of/0/by_similarity", "[[1, 2]]", "2 to 64 points"},
           {"/score/of/0/by_similarity/0/0", "1.5", "at score.of[0]: no similarity is 1.5"},
           {"/score/of/0/by_similarity/0/0", "1", "two points have the same"},
           {"/score/of/0/similarity", "0.5", "take the place of a threshold"},
           {"/score/of/0/common", R"("u")", "none named"},
           {"/score/of/0/or_swapped", "3", "field must be"},
           {"/score/of/0/word_weights", R"({"1": ["a"]})", "word_weights must be"},
           {"/score/of/0/word_weights", R"({"others": 33})", "from 0 to 32"}}) {
    json rule = sound;
    rule[json::json_pointer(place)] = json::parse(value);
    EXPECT_THAT([&] { with_rule(rule); }, testing::ThrowsMessage<Error>(HasSubstr(cause))) << rule;
  }
  EXPECT_THAT([&] { with_rule({{"score", sound["score"]}}); },
              testing::ThrowsMessage<Error>(HasSubstr("a score needs among")));
}

}  // namespace
}  // namespace nearjoin::index
