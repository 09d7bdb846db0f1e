#include <gtest/gtest.h>

#include <set>

#include "index/join/counted_cost.h"
#include "index/schemes/planner.h"
#include "tests/support/scenario.h"

namespace nearjoin {
namespace {

RowSet distinct_uniform_rows(std::size_t count, unsigned bits) {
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
    const RowSet rows = distinct_uniform_rows(1000, settings.bits);
    const Forecast predicted = forecast(settings, {Use::one_shot, rows.count, Values{}});
    ASSERT_EQ(predicted.costs.size(), 6U);

    std::set<std::uint64_t> pairs;
    for (const Cost& cost : predicted.costs) {
      SCOPED_TRACE(testing::Message() << name_of(cost.algorithm) << " at radius " << radius);
      settings.algorithm = cost.algorithm;
      const CountedCost counted = count_cost(settings, rows, kNeverInterrupt);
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
    EXPECT_EQ(cost.skyline, std::ranges::none_of(costs, beats)) << name_of(cost.algorithm);
  }
}

}  // namespace
}  // namespace nearjoin
