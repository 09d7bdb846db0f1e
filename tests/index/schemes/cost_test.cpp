#include <gtest/gtest.h>

#include <array>
#include <set>

#include "index/join/one_shot.h"
#include "index/schemes/hamming/schemes.h"
#include "index/schemes/planner.h"
#include "tests/support/scenario.h"

namespace nearjoin::index {
namespace {

formats::RowSet distinct_uniform_rows(std::size_t count, unsigned bits) {
  Dice dice(count);
  std::set<std::uint64_t> seen;
  std::vector<PlainRow> rows;
  while (rows.size() < count) {
    const std::uint64_t code = dice.word() >> (64 - bits);
    if (seen.insert(code).second)
      rows.push_back({"row", {reinterpret_cast<const char*>(&code), sizeof code}, ""});
  }
  return row_set_of(std::move(rows));
}

TEST(Forecast, IsWithinAQuarterOfTheCountOnUniformValues) {
  for (const unsigned radius : {3U, 4U}) {
    Settings settings{.threshold = {radius}, .bits = 16, .reducers = 100};
    const formats::RowSet rows = distinct_uniform_rows(1000, settings.bits);
    const Forecast predicted = forecast(settings, {Use::one_shot, rows.count, Values{}});
    ASSERT_EQ(predicted.costs.size(), 6U);

    std::set<std::uint64_t> pairs;
    for (const Cost& cost : predicted.costs) {
      SCOPED_TRACE(testing::Message() << cost.algorithm << " at radius " << radius);
      settings.algorithm = cost.algorithm;
      const CountedCost counted = OneShot{settings}.cost(rows);
      EXPECT_EQ(counted.cost.algorithm, cost.algorithm);
      EXPECT_NEAR(cost.map, counted.cost.map, counted.cost.map / 4);
      EXPECT_NEAR(cost.communication, counted.cost.communication, counted.cost.communication / 4);
      EXPECT_NEAR(cost.comparisons, counted.cost.comparisons, counted.cost.comparisons / 4);
      EXPECT_NEAR(cost.reducers, counted.cost.reducers, counted.cost.reducers / 4);
      pairs.insert(counted.pairs);
    }
    EXPECT_EQ(pairs.size(), 1U);
  }
}

TEST(Forecast, CountsConstantBitsAgainstEverySchemeThatTakesThemAsTheyCome) {
  const Settings settings{.threshold = {20}, .bits = 256};
  Dice dice(1);
  Values sample;
  for (int i = 0; i < 1000; ++i) {
    std::array<std::uint64_t, 4> code{};
    for (std::uint64_t& word : code) word = dice.word() & 0x5555'5555'5555'5555;
    sample.push_back({reinterpret_cast<const char*>(code.data()), sizeof code});
  }
  const Forecast uniform = forecast(settings, {Use::stored, 100'000, Values{}});
  const Forecast skewed = forecast(settings, {Use::stored, 100'000, sample});
  for (const std::string algorithm : {"anchors", "splitting"}) {
    const auto comparisons = [&](const Forecast& predicted) {
      return std::ranges::find(predicted.costs, algorithm, &Cost::algorithm)->comparisons;
    };
    EXPECT_GT(comparisons(skewed), 10 * comparisons(uniform)) << algorithm;
  }
  EXPECT_NE(choose_plan(settings, {Use::stored, 100'000, sample}).algorithm, "anchors");
}

TEST(Forecast, OnlyAOneShotJoinIsPricedAsASweep) {
  const Settings settings{.threshold = {3}, .bits = 64};
  const Values no_sample;
  const auto estimate = [&](Use use) {
    const Planning planning(settings, {use, 1'000'000, no_sample});
    return hamming::splitting().estimate(planning, hamming::splitting().choose(planning));
  };
  EXPECT_EQ(estimate(Use::map_reduce).cost.comparisons, estimate(Use::one_shot).cost.comparisons);
  EXPECT_GT(estimate(Use::map_reduce).nanoseconds, 2 * estimate(Use::one_shot).nanoseconds);
}

TEST(Forecast, TheSkylineHoldsWhatNoOtherBeats) {
  const Settings settings{.threshold = {4}, .bits = 20, .reducers = 10'000};
  const std::vector<Cost> costs = forecast(settings, {Use::one_shot, 100'000, Values{}}).costs;
  for (const Cost& cost : costs) {
    const auto beats = [&](const Cost& other) {
      return other.map <= cost.map && other.communication <= cost.communication &&
             other.comparisons <= cost.comparisons &&
             (other.map < cost.map || other.communication < cost.communication ||
              other.comparisons < cost.comparisons);
    };
    EXPECT_EQ(cost.skyline, std::ranges::none_of(costs, beats)) << cost.algorithm;
  }
}

}  // namespace
}  // namespace nearjoin::index
