#include "index/meta/filter.h"

#include <gtest/gtest.h>

namespace nearjoin::index {
namespace {

bool passes(const std::string& value, const std::string& condition) {
  return Filter(R"({"x": )" + condition + "}").passes(R"({"before":[{"x":"},"}],"x":)" + value + "}");
}

TEST(Filter, ComparesNumbersExactly) {
  const std::vector<std::string> ascending{"-1e400",
                                           "-10",
                                           "-9.5",
                                           "-1e-400",
                                           "0",
                                           "0.1",
                                           "0.10000000000000000000000000000000000000000001",
                                           "2",
                                           "10",
                                           "9007199254740992",
                                           "9007199254740993",
                                           "1e400"};
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    for (std::size_t j = 0; j < ascending.size(); ++j) {
      for (const std::string& value : {ascending[i], '"' + ascending[i] + '"'}) {
        EXPECT_EQ(passes(value, ascending[j]), i == j) << value << ' ' << ascending[j];
        EXPECT_EQ(passes(value, R"({"lt": )" + ascending[j] + "}"), i < j) << value << ' ' << ascending[j];
        EXPECT_EQ(passes(value, R"({"gte": )" + ascending[j] + "}"), i >= j) << value << ' ' << ascending[j];
      }
    }
  }
}

TEST(Filter, ReadsAStringAsANumberOnlyBesideANumber) {
  for (const char* seven : {R"("007")", R"(" +7. ")", R"(".7E1")", "70e-1"})
    EXPECT_TRUE(passes(seven, "7")) << seven;
  for (const char* other : {R"("7 kg")", R"("7e")", R"("7,0")", R"("")", R"(".")", "true", "null", "{}"})
    EXPECT_FALSE(passes(other, R"({"gte": -1})")) << other;
  EXPECT_TRUE(passes("-0.0", "0"));
  EXPECT_TRUE(passes("7", R"("007")"));
  EXPECT_FALSE(passes(R"("7")", R"("007")"));
  EXPECT_TRUE(passes(R"("10")", R"({"lt": "9"})"));
  EXPECT_FALSE(passes("1", "true"));
}

TEST(Filter, SeesThroughEscapes) {
  EXPECT_TRUE(passes(R"("Zo\u00eb")", R"("Zoë")"));
  EXPECT_TRUE(passes(R"("a\",\\")", R"("a\u0022,\\")"));
  EXPECT_TRUE(Filter(R"({"ë": 1})").passes(R"({"\u00eb":1})"));
}

TEST(Filter, FollowsPathsUnlessAFieldHasTheWholeName) {
  const Filter filter(R"({"a.b.1": 5})");
  EXPECT_TRUE(filter.passes(R"({"a":{"b":[4,5]}})"));
  EXPECT_TRUE(filter.passes(R"({"a":7,"a.b":{"1":5}})"));
  EXPECT_FALSE(filter.passes(R"({"a":{"b":[4,5]},"a.b.1":6})"));
  EXPECT_FALSE(filter.passes(R"({"a":{"b":[5]}})"));
  EXPECT_FALSE(filter.passes(""));
}

}  // namespace
}  // namespace nearjoin::index
