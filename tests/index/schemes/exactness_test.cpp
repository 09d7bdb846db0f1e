#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"
#include "tests/index/schemes/truth.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/text_scenarios.h"

namespace nearjoin::index {
namespace {

void for_each_small_case(std::string algorithm,
                         const std::function<void(const Settings&, const Truth&)>& check) {
  for (unsigned bits = 1; bits <= 8; ++bits) {
    std::set<std::string> strings;
    for (unsigned code = 0; code < 1U << bits; ++code)
      strings.insert(static_cast<char>(code) + std::string(7, '\0'));
    const Truth truth(strings, plain_hamming_distance);
    for (unsigned radius = 0; radius <= bits + 1 && !testing::Test::HasFailure(); ++radius) {
      SCOPED_TRACE(fmt::format("{} bits, radius {}", bits, radius));
      check({.threshold = {radius}, .bits = bits, .algorithm = algorithm}, truth);
    }
  }
}

class AllShortStrings : public testing::TestWithParam<std::string> {};

TEST_P(AllShortStrings, AJoinGivesEachPairOnce) {
  for_each_small_case(GetParam(), [](Settings settings, const Truth& truth) {
    EXPECT_TRUE(joins_exactly(settings, truth));
    if (settings.algorithm != "naive") return;
    settings.reducers = 10;
    EXPECT_TRUE(joins_exactly(settings, truth)) << "with 10 reducers";
  });
}

TEST_P(AllShortStrings, AnIndexGivesEachMatchOnceAtAnyRadius) {
  for_each_small_case(GetParam(), [](const Settings& settings, const Truth& truth) {
    const Index index = index_of(settings, truth);
    for (unsigned radius = 0; radius <= settings.bits + 1; ++radius) {
      // Under ball2 a pair meets at up to 256 keys, so the largest cases get only some queries at other
      // radii.
      const bool is_slow =
          settings.algorithm == "ball2" && settings.bits > 6 && radius != settings.threshold.numerator;
      ASSERT_TRUE(finds_exactly(index, truth, {{radius}, kClaimedSize, is_slow ? 51U : 1U}));
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Hamming, AllShortStrings,
                         testing::Values("auto", "naive", "ball1", "ball2", "splitting", "anchors",
                                         "multi_index"),
                         [](const auto& test) { return test.param; });

class WideValues : public testing::TestWithParam<Scenario> {};

TEST_P(WideValues, AJoinAndAnIndexAgreeWithBruteForce) {
  const Scenario& scenario = GetParam();
  Dice dice(scenario.settings.bits);
  ValueSource source(scenario, dice);
  std::set<std::string> values;
  while (values.size() < scenario.rows) values.insert(source.next());
  values.erase("");
  const Truth truth(values, scenario.distance);
  const Distance own = scenario.settings.threshold;

  EXPECT_TRUE(joins_exactly(scenario.settings, truth));
  const std::uint64_t size = scenario.settings.metric->has_codes() ? truth.size() : kClaimedSize;
  Index index = index_of(scenario.settings, truth);
  for (const Distance threshold : {Distance{}, scenario.tighter, own, scenario.looser, scenario.loosest}) {
    EXPECT_TRUE(finds_exactly(index, truth, {threshold, size, threshold == own ? 1U : 17U}));
  }
  const Ref erased = truth.size() / 3;
  index.apply(truth.postings(0, erased), {}, InsertMode::unknown);
  EXPECT_TRUE(finds_exactly(index, truth, {own, truth.size() - erased, 5, erased})) << "after erasing";
}

std::vector<Scenario> wide_scenarios() {
  std::vector<Scenario> scenarios;
  const auto add = [&](unsigned bits, unsigned radius, std::string algorithm, std::size_t rows) {
    for (const Spread spread : {Spread::uniform, Spread::clustered, Spread::biased}) {
      scenarios.push_back(hamming_scenario(bits, radius, algorithm, spread, rows));
    }
  };
  for (const std::string algorithm : {"auto", "naive", "splitting", "anchors", "multi_index"}) {
    add(64, 3, algorithm, 300);
    add(64, 8, algorithm, 300);
    add(100, 7, algorithm, 300);
    add(256, 31, algorithm, 300);
  }
  for (const std::string algorithm : {"ball1", "ball2"}) {
    add(64, 3, algorithm, 30);
    add(100, 2, algorithm, 60);
    add(256, 2, algorithm, 60);
  }
  return scenarios;
}

INSTANTIATE_TEST_SUITE_P(Hamming, WideValues, testing::ValuesIn(wide_scenarios()),
                         testing::PrintToStringParamName());

std::vector<Scenario> varied_scenarios() {
  std::vector<Scenario> scenarios;
  for (const Metric* metric : {&kLevenshtein, &kOsa, &kIndel}) {
    for (const std::string algorithm :
         {"auto", "naive", "splitting", "subsequence", "ball1", "ball2", "anchors"}) {
      const bool lists_balls = algorithm == "ball1" || algorithm == "ball2" || algorithm == "anchors";
      scenarios.push_back(edit_scenario(metric, 1, algorithm, kBases, 40, 100));
      scenarios.push_back(edit_scenario(metric, 2, algorithm, kScripts, 12, lists_balls ? 40 : 200));
      scenarios.push_back(similar_scenario(metric, 88, algorithm, kBases, lists_balls ? 11 : 24, 60));
      if (lists_balls) continue;
      scenarios.push_back(similar_scenario(metric, 70, algorithm, kSkewed, 12, 100));
      scenarios.push_back(edit_scenario(metric, 3, algorithm, kSkewed, 14, 150));
      scenarios.push_back(edit_scenario(metric, 9, algorithm, kScripts, 90, 40));
    }
    // The shorter of these strings are swept, and meet the longer ones there.
    for (const unsigned radius : {1, 2}) {
      scenarios.push_back(edit_scenario(metric, radius, "subsequence", kBases, 19, 400));
      scenarios.push_back(edit_scenario(metric, radius, "subsequence", kScripts, 18, 400));
    }
    // The longer of these strings are keyed by grams.
    for (const unsigned percent : {30, 70, 80, 93, 100})
      scenarios.push_back(similar_scenario(metric, percent, "splitting", kScripts, 200, 30));
  }
  for (const std::string algorithm : {"auto", "naive", "overlap"}) {
    for (const unsigned percent : {50, 70, 80, 90, 97, 100}) {
      scenarios.push_back(similar_scenario(&kJaroWinkler, percent, algorithm, kSkewed, 12, 150));
      scenarios.push_back(similar_scenario(&kJaroWinkler, percent, algorithm, kScripts, 130, 40));
    }
  }
  for (const std::string algorithm : {"auto", "naive", "prefix", "splitting", "bitmap"}) {
    for (const unsigned percent : {10, 50, 51, 80, 95, 100}) {
      scenarios.push_back(set_scenario(percent, algorithm, 60, 25, 200));
      scenarios.push_back(set_scenario(percent, algorithm, 20'000, 700, 40));
    }
  }
  for (const std::string algorithm : {"auto", "naive", "hash"})
    scenarios.push_back(equal_scenario(algorithm, 300));
  return scenarios;
}

INSTANTIATE_TEST_SUITE_P(Text, WideValues, testing::ValuesIn(varied_scenarios()),
                         testing::PrintToStringParamName());

void expect_exact(Settings settings, const Truth& truth, std::span<const Distance> thresholds) {
  SCOPED_TRACE(fmt::format("{} with {}", settings.metric->name, settings.algorithm));
  const Index index = index_of(settings, truth);
  for (const Distance threshold : thresholds)
    ASSERT_TRUE(finds_exactly(index, truth, {threshold, kClaimedSize}));
  ASSERT_TRUE(joins_exactly(settings, truth));
  settings.reducers = 10;
  ASSERT_TRUE(settings.algorithm != "naive" || joins_exactly(settings, truth)) << "with 10 reducers";
}

std::set<std::string> all_short_texts() {
  std::set<std::string> strings;
  for (unsigned bits = 2; bits < 128; ++bits) {
    std::string text;
    for (unsigned rest = bits; rest > 1; rest /= 2) text += rest % 2 == 0 ? "a" : "ж";
    strings.insert(text);
  }
  return strings;
}

TEST(AllShortTexts, GiveEachPairOnceAtEveryRadius) {
  const std::set<std::string> strings = all_short_texts();
  for (const Metric* metric : {&kLevenshtein, &kOsa, &kIndel}) {
    const Truth truth(strings, plain_distance(metric));
    for (const std::string algorithm :
         {"auto", "naive", "splitting", "subsequence", "ball1", "ball2", "anchors"}) {
      for (const std::uint32_t radius : {0U, 1U, 2U, 3U, 4U, 7U, 300U, 0x7fffffffU}) {
        if (radius == 3 && (algorithm == "ball1" || algorithm == "anchors") && metric != &kIndel)
          continue;  // slow
        SCOPED_TRACE(fmt::format("radius {}", radius));
        const std::array<Distance, 3> thresholds{{{radius / 2}, {radius}, {radius + 1}}};
        expect_exact({.metric = metric, .threshold = {radius}, .algorithm = algorithm}, truth, thresholds);
      }
    }
  }
}

TEST(AllShortTexts, GiveEachPairOnceAtSimilaritiesThatTheyMeetExactly) {
  const std::set<std::string> strings = all_short_texts();
  const std::array<Distance, 7> thresholds{{{0}, {1, 10}, {1, 6}, {1, 5}, {3, 10}, {1, 3}, {2, 3}}};
  for (const Metric* metric : {&kLevenshtein, &kOsa, &kIndel, &kJaroWinkler}) {
    const Truth truth(strings, plain_share(metric));
    for (const std::string_view algorithm : algorithms_of(*metric)) {
      for (const Distance planned :
           std::span(thresholds).first(algorithm.starts_with('s') || metric == &kJaroWinkler ? 7 : 3)) {
        const double similarity =
            1 - static_cast<double>(planned.numerator) / static_cast<double>(planned.denominator);
        const std::array<Distance, 3> asked{{{planned.numerator, 2 * planned.denominator}, planned, {3, 4}}};
        expect_exact({.metric = metric,
                      .threshold = planned,
                      .similarity = similarity,
                      .algorithm = std::string(algorithm)},
                     truth, asked);
      }
    }
  }
}

// The planner gives so few values only the shallowest keys.
TEST(Overlap, IsExactAtEveryDepth) {
  for (const unsigned percent : {78, 90, 95}) {
    for (const Alphabet* alphabet : {&kSkewed, &kScripts}) {
      const Scenario scenario = similar_scenario(&kJaroWinkler, percent, "overlap", *alphabet, 24, 0);
      Dice dice(percent);
      ValueSource source(scenario, dice);
      std::set<std::string> values;
      while (values.size() < 200) values.insert(source.next());
      values.erase("");
      const Truth truth(values, scenario.distance);
      for (unsigned depth = 2; depth <= 6; ++depth) {
        const nlohmann::json plan{
            {"algorithm", "overlap"}, {"depth", depth}, {"common_points", {0x436, 't', 'a'}}};
        Index index = Index::of(make_scheme(scenario.settings, plan_from_json(scenario.settings, plan)));
        index.apply({}, truth.postings(0, truth.size()), InsertMode::all_new);
        EXPECT_TRUE(finds_exactly(index, truth, {scenario.settings.threshold, kClaimedSize}))
            << scenario.name << " at the depth " << depth;
      }
    }
  }
}

TEST(AllSmallSets, GiveEachPairOnceAtEverySimilarityThatOccurs) {
  constexpr unsigned kTokens = 7;
  std::set<std::string> sets;
  for (unsigned members = 1; members < 1U << kTokens; ++members) {
    std::set<TokenHash> tokens;
    for (unsigned token = 0; token < kTokens; ++token) {
      if ((members >> token & 1) != 0) tokens.insert(numbered_token(token));
    }
    sets.insert(set_of(tokens));
  }
  const Truth truth(sets, plain_jaccard);
  std::set<Distance> occurring;
  for (const std::string& set : sets) {
    for (const std::string& other : sets) occurring.insert(plain_jaccard(set, other));
  }
  const std::vector thresholds(occurring.begin(), occurring.end());
  for (const std::string algorithm : {"auto", "naive", "prefix", "splitting"}) {
    for (const Distance planned : std::span(thresholds).first(thresholds.size() - 1))
      expect_exact({.metric = &kJaccard, .threshold = planned, .algorithm = algorithm}, truth, thresholds);
  }
}

// With little memory only a few values are posted at a time, and most queries come from later slices.
TEST(Sweeps, FindPairsAcrossSlices) {
  for (const Scenario& scenario :
       {set_scenario(30, "prefix", 60, 25, 500), set_scenario(80, "prefix", 60, 25, 500),
        set_scenario(70, "prefix", 20'000, 300, 100),
        edit_scenario(&kOsa, 1, "subsequence", kSkewed, 16, 500),
        edit_scenario(&kOsa, 2, "subsequence", kBases, 16, 500)}) {
    Dice dice(scenario.rows);
    ValueSource source(scenario, dice);
    std::set<std::string> values;
    while (values.size() < scenario.rows) values.insert(source.next());
    values.erase("");
    const Truth truth(values, scenario.distance);
    for (const std::uint64_t memory : {1 << 8, 1 << 15}) {
      std::vector<Hit> pairs;
      self_join(
          scenario.settings, truth.values(), {}, [&](std::span<const Hit> hits) { add_pairs(hits, pairs); },
          memory);
      EXPECT_FALSE(pairs.empty());
      EXPECT_TRUE(are_the_join(pairs, scenario.settings.threshold, truth)) << scenario.name << ", " << memory;
    }
  }
}

TEST(LargeJoin, FindsPairsAcrossItsSlices) {
  // Each has thousands of keys, so the entries come in several slices.
  const Scenario scenario = edit_scenario(&kLevenshtein, 3, "subsequence", kScripts, 26, 0);
  Dice dice(1);
  ValueSource source(scenario, dice);
  std::set<std::string> values;
  while (values.size() < 1500) {
    if (std::string value = source.next(); value.size() > 30) values.insert(std::move(value));
  }
  const std::vector<std::string_view> views(values.begin(), values.end());
  std::map<std::string, std::set<std::pair<Ref, Ref>>> pairs;
  for (const std::string algorithm : {"naive", "subsequence"}) {
    self_join(
        {.metric = &kLevenshtein, .threshold = {3}, .algorithm = algorithm}, views, {},
        [&](std::span<const Hit> hits) {
          for (const Hit& hit : hits)
            EXPECT_TRUE(pairs[algorithm]
                            .emplace(std::min<Ref>(hit.ref, hit.query), std::max<Ref>(hit.ref, hit.query))
                            .second);
        });
  }
  EXPECT_GT(pairs["naive"].size(), 100U);
  EXPECT_EQ(pairs["subsequence"], pairs["naive"]);
}

}  // namespace
}  // namespace nearjoin::index
