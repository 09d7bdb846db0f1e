#include "index/graph/cohesion.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace nearjoin::index {
namespace {

using Numbers = std::vector<std::uint32_t>;
using Pairs = std::vector<NodePair>;

// The definition, with every count made anew.
Numbers plain_parts(const MatchGraph& graph, Cohesion cohesion) {
  Numbers part(graph.sizes.size());
  std::iota(part.begin(), part.end(), 0);
  const auto join = [&](NodePair pair) {
    const auto [kept, gone] = std::minmax({part[pair.a], part[pair.b]});
    std::ranges::replace(part, gone, kept);
  };
  const auto rows_with = [&](std::uint32_t node) {
    std::uint64_t rows = 0;
    for (std::size_t other = 0; other < part.size(); ++other)
      rows += part[other] == part[node] ? graph.sizes[other] : 0;
    return rows;
  };
  std::ranges::for_each(graph.together, join);
  for (const NodePair edge : graph.edges) {
    const auto lies_between = [&](NodePair pair) {
      return std::minmax(part[pair.a], part[pair.b]) == std::minmax(part[edge.a], part[edge.b]);
    };
    std::uint64_t matches = 0;
    for (const NodePair pair : graph.edges)
      matches += lies_between(pair) ? graph.sizes[pair.a] * graph.sizes[pair.b] : 0;
    if (std::ranges::none_of(graph.apart, lies_between) &&
        matches * cohesion.denominator >= rows_with(edge.a) * rows_with(edge.b) * cohesion.numerator)
      join(edge);
  }
  return part;
}

TEST(Cohesion, AgreesWithItsDefinition) {
  std::mt19937 random(1);
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  for (int round = 0; round < 1000; ++round) {
    const std::uint32_t count = 1 + below(40);
    const std::uint32_t clusters = 1 + below(8);
    Numbers sizes;
    Pairs edges;
    for (std::uint32_t b = 0; b < count; ++b) {
      sizes.push_back(below(8) == 0 ? 1 + below(20) : 1);
      for (std::uint32_t a = 0; a < b; ++a) {
        if (below(a == 0 || a % clusters == b % clusters ? 2 : 25) == 0) edges.push_back({a, b});
      }
    }
    std::ranges::shuffle(edges, random);
    Pairs together(below(4));
    Pairs apart(below(4));
    for (Pairs* pairs : {&together, &apart}) {
      for (NodePair& pair : *pairs) pair = {below(count), below(count)};
    }
    const MatchGraph graph{sizes, edges, together, apart};
    const Cohesion cohesion{below(11), 10};
    ASSERT_EQ(cohesive_parts(graph, cohesion), plain_parts(graph, cohesion)) << round;
  }
}

TEST(Cohesion, ComparesTheShareExactly) {
  const Numbers sizes{300'000'000, 700'000'000, 3'000'000'000};
  const Pairs edges{{0, 1}, {0, 2}};
  constexpr std::uint64_t kOne = 10'000'000'000'000'000'000U;
  EXPECT_EQ(cohesive_parts({sizes, edges}, {kOne / 10 * 3, kOne}), (Numbers{0, 0, 0}));
  EXPECT_EQ(cohesive_parts({sizes, edges}, {kOne / 10 * 3 + 1, kOne}), (Numbers{0, 0, 2}));
}

TEST(Cohesion, TakesAHubOfManyNodes) {
  const Numbers sizes(300'000, 1);
  Pairs edges;
  for (std::uint32_t node = 1; node < sizes.size(); ++node) edges.push_back({node, 0});
  EXPECT_EQ(std::ranges::count(cohesive_parts({sizes, edges}, {1, 200'000}), 0), 200'001);
}

}  // namespace
}  // namespace nearjoin::index
