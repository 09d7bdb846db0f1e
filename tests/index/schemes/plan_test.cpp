#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "index/metrics/registry.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

using nlohmann::json;

const Settings kCodes{.threshold = {1}, .bits = 2};
const Settings kStrings{.metric = &kOsa, .threshold = {2}};
const Settings kSets{.metric = &kJaccard, .threshold = {1, 5}};

TEST(StoredPlan, IsReadBack) {
  for (const auto& [settings, text] :
       {std::pair{
            kCodes,
            R"({"algorithm": "multi_index", "bit_order": [1, 0], "pieces": [{"bits": 2, "entropy": 1.5}]})"},
        {kStrings, R"({"algorithm": "subsequence", "longest_short": 9})"},
        {kSets, R"({"algorithm": "prefix", "common_tokens": [4294967295]})"},
        {kSets, R"({"algorithm": "bitmap", "words": 4})"},
        {kSets, R"({"algorithm": "naive"})"}}) {
    const Plan plan = plan_from_json(settings, json::parse(text));
    EXPECT_EQ(plan_to_json(settings, plan), json::parse(text));
    EXPECT_NO_THROW(make_scheme(settings, plan));
  }
}

TEST(StoredPlan, DamageIsAnInternalError) {
  const auto pieces = [](const std::string& bit_order, const std::string& list) {
    return std::pair(
        kCodes, R"({"algorithm": "multi_index", "bit_order": )" + bit_order + R"(, "pieces": )" + list + "}");
  };
  const std::string whole = R"([{"bits": 2, "entropy": 2}])";
  for (const auto& [settings, text] : {pieces("[65536]", whole),
                                       pieces("1", whole),
                                       pieces("[0]", whole),
                                       pieces("[0, 2]", whole),
                                       pieces("[]", "null"),
                                       pieces("[]", "[]"),
                                       pieces("[]", R"([{"bits": 2}])"),
                                       pieces("[]", R"([{"bits": 3, "entropy": 3}])"),
                                       {kCodes, "7"},
                                       {kCodes, R"({"algorithm": "prefix", "common_tokens": []})"},
                                       {kStrings, R"({"algorithm": "ball1", "longest_short": -1})"},
                                       {kSets, R"({"algorithm": "prefix", "common_tokens": [1e300]})"}}) {
    try {
      make_scheme(settings, plan_from_json(settings, json::parse(text)));
      ADD_FAILURE() << text << " was accepted";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::internal) << text;
    }
  }
}

TEST(Planner, DoesNotGuessTheWidthOfBitmaps) {
  for (const Distance threshold : {Distance{1, 5}, {1, 2}, {4, 5}}) {
    Settings settings = kSets;
    settings.threshold = threshold;
    EXPECT_NE(choose_plan(settings, {Use::stored, 1000, Values{}}).algorithm, "bitmap");
  }
}

TEST(Planner, ProbesLessOfAnIndexThatLiesOnDisk) {
  const Settings settings{.threshold = {3}, .bits = 64};
  const Values sample;
  const Workload in_memory{Use::stored, 150'000'000, sample};
  const Workload on_disk{Use::stored, in_memory.values, sample, /*can_fetch=*/false, /*disk_share=*/0.8};
  const auto probes = [&](const Workload& workload) {
    const Forecast predicted = forecast(settings, workload);
    return std::ranges::find(predicted.costs, predicted.chosen, &Cost::algorithm)->map;
  };
  EXPECT_LT(2 * probes(on_disk), probes(in_memory));
  const Plan for_memory = choose_plan(settings, in_memory);
  const Plan for_disk = choose_plan(settings, on_disk);
  EXPECT_TRUE(is_worth_rebuilding(settings, on_disk, for_memory, for_disk));
  EXPECT_FALSE(is_worth_rebuilding(settings, on_disk, for_disk, for_memory));
}

TEST(Forecast, NamesTheAlgorithmThatRuns) {
  for (const char* forced : {"auto", "ball1", "subsequence"}) {
    Settings settings = kStrings;
    settings.algorithm = forced;
    Values long_strings;
    for (std::uint64_t i = 1; i <= 100; ++i) {
      std::string text;
      while (text.size() < 300) text += std::to_string(i * 0x9e3779b97f4a7c15 * (text.size() + 1));
      long_strings.push_back(text);
    }
    const Forecast predicted = forecast(settings, {Use::stored, 1'000'000, long_strings});
    EXPECT_EQ(predicted.chosen, "splitting") << forced;
    EXPECT_EQ(predicted.costs[2].fallback, "splitting");
    EXPECT_EQ(predicted.costs[2].fallback_share, 1);
    if (settings.algorithm != kAutomatic)
      EXPECT_EQ(forecast(settings, {Use::stored, 1000, {}}).chosen, forced);
  }
}

}  // namespace
}  // namespace nearjoin::index
