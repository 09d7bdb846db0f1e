#include "index/kernels/jaro_winkler.h"

#include <gtest/gtest.h>

#include "tests/support/text_scenarios.h"

namespace nearjoin::index {
namespace {

Distance measured(std::string_view a, std::string_view b) {
  JaroWinklerPattern pattern;
  pattern.assign(a);
  return pattern.distance(b);
}

TEST(JaroWinkler, GivesTheDistancesThatWereWorkedOutByHand) {
  EXPECT_EQ(measured("martha", "marhta"), (Distance{7, 180}));
  EXPECT_EQ(measured("dwayne", "duane"), (Distance{4, 25}));
  EXPECT_EQ(measured("a", "a"), Distance{});
  EXPECT_EQ(measured("ab", "ba"), Distance{1});
  EXPECT_EQ(measured("abcxyz", "bcaxyz"), (Distance{1, 18})) << "three out of order are one transposition";
  EXPECT_EQ(measured("abcdefgh", "abcdefgx"), (Distance{1, 20})) << "the prefix counts up to four";
  EXPECT_EQ(measured("a", "abcdefghij"), (Distance{3, 10})) << "at exactly 0.7 it does not count";
}

TEST(JaroWinkler, AgreesWithTheDefinitionBothWays) {
  Dice dice(1);
  JaroWinklerPattern pattern;
  for (const Alphabet* alphabet : {&kBases, &kSkewed, &kScripts}) {
    for (const std::size_t longest : {4, 12, 70, 200}) {
      const Scenario scenario = similar_scenario(&kJaroWinkler, 85, "auto", *alphabet, longest, 0);
      for (int round = 0; round < 200; ++round) {
        const std::string a = scenario.fresh_value(dice);
        pattern.assign(a);
        for (const std::string& b : {scenario.fresh_value(dice), scenario.value_near(dice, a)}) {
          ASSERT_EQ(pattern.distance(b), plain_jaro_winkler(a, b)) << a << " and " << b;
          ASSERT_EQ(measured(b, a), plain_jaro_winkler(a, b)) << b << " and " << a;
        }
      }
    }
  }
}

TEST(JaroWinkler, MeetsThresholdsExactlyWhereTheFractionOutgrowsAWord) {
  const std::string shorter(1'000'000, 'a');
  EXPECT_EQ(measured(shorter, shorter + shorter), (Distance{1, 10}));
  EXPECT_GT(measured(shorter, shorter + shorter + 'a'), (Distance{1, 10}));
  EXPECT_LT(measured(shorter + 'a', shorter + shorter), (Distance{1, 10}));
}

}  // namespace
}  // namespace nearjoin::index
