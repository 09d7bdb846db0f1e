#include "index/graph/traversals.h"

#include <gtest/gtest.h>

#include <numeric>

#include "tests/support/plain_graph.h"
#include "tests/support/scenario.h"

namespace nearjoin::index {
namespace {

constexpr Vertex kVertices = 120;
constexpr Vertex kFamilies = 40;

// The same graph twice: in full, and with the cliques of its families listed once.
class Families final : public Graph {
 public:
  explicit Families(Dice& dice) {
    for (Vertex vertex = 0; vertex < kVertices; ++vertex) {
      plain.add(vertex);
      if (dice.one_in(2))
        members_[family_of_[vertex] = dice.below(1 + dice.below(kFamilies))].push_back(vertex);
      if (dice.one_in(2)) plain.connect(vertex, dice.below(1 + dice.below(kVertices)));
    }
    for (const auto& [vertex, family] : family_of_) {
      for (const Vertex other : members_[family]) plain.connect(vertex, other);
    }
  }

  Neighbours neighbours(Vertex vertex) override {
    if (!family_of_.contains(vertex)) return plain.neighbours(vertex);
    const std::vector<Vertex>& shared = members_[family_of_[vertex]];
    own_.clear();
    std::ranges::set_difference(plain.lists[vertex], shared, std::back_inserter(own_));
    return {own_, shared, family_of_[vertex]};
  }

  PlainGraph plain;

 private:
  std::map<Vertex, Vertex> family_of_;
  std::map<Vertex, std::vector<Vertex>> members_;
  std::vector<Vertex> own_;
};

class Traversals : public testing::TestWithParam<int> {
 protected:
  void expect_a_route(const std::vector<Vertex>& route) {
    for (std::size_t i = 1; i < route.size(); ++i)
      EXPECT_TRUE(graph_.plain.lists[route[i - 1]].contains(route[i]));
  }

  Dice dice_{static_cast<std::uint64_t>(GetParam())};
  Families graph_{dice_};
};

TEST_P(Traversals, NeighboursComeOnceAndNearestFirst) {
  for (Vertex start = 0; start < kVertices; ++start) {
    const std::uint32_t most = dice_.below(7);
    std::set<std::pair<std::uint32_t, Vertex>> expected;
    for (const auto [vertex, hops] : graph_.plain.hops_from(start, most)) expected.emplace(hops, vertex);
    const Traversal found = within_hops(graph_, start, most);
    std::vector<std::pair<std::uint32_t, Vertex>> listed{{0, start}};
    for (std::size_t i = 0; i < found.vertices.size(); ++i)
      listed.emplace_back(found.counts[i], found.vertices[i]);
    EXPECT_TRUE(std::ranges::equal(listed, expected)) << start;
  }
}

TEST_P(Traversals, PathsAreShortest) {
  for (Vertex from = 0; from < kVertices; ++from) {
    const auto hops = graph_.plain.hops_from(from);
    for (const Vertex to : {from, dice_.below(kVertices), dice_.below(kVertices)}) {
      const std::vector<Vertex> path = shortest_path(graph_, from, to).vertices;
      ASSERT_EQ(path.size(), hops.contains(to) ? hops.at(to) + 1 : 0);
      EXPECT_TRUE(path.empty() || (path.front() == from && path.back() == to));
      expect_a_route(path);
      EXPECT_EQ(path, shortest_path(graph_.plain, from, to).vertices);
    }
  }
}

TEST_P(Traversals, ASeedGivesOneWalkHoweverNeighboursAreListed) {
  for (Vertex start = 0; start < kVertices; ++start) {
    const Traversal walk = random_walk(graph_, start, 50, start);
    EXPECT_EQ(walk.vertices.size(), graph_.plain.lists[start].empty() ? 1 : 51);
    expect_a_route(walk.vertices);
    EXPECT_EQ(walk.vertices, random_walk(graph_.plain, start, 50, start).vertices);
    const auto hops = graph_.plain.hops_from(start);
    for (std::size_t i = 0; i + 1 < walk.vertices.size(); ++i)
      EXPECT_LT(hops.at(walk.vertices[i]), walk.reach);
  }
}

TEST_P(Traversals, SharesOfVisitsAgreeWithPowerIteration) {
  constexpr std::uint32_t kSteps = 200'000;
  const Vertex start = dice_.below(10);
  const double restart = dice_.pick({0.15, 0.5});
  std::vector<double> shares(kVertices);
  shares[start] = 1;
  for (int round = 0; round < 100; ++round) {
    std::vector<double> next(kVertices);
    for (const auto& [vertex, list] : graph_.plain.lists) {
      next[start] += shares[vertex] * (list.empty() ? 1 : restart);
      for (const Vertex other : list)
        next[other] += shares[vertex] * (1 - restart) / static_cast<double>(list.size());
    }
    shares = next;
  }

  const Traversal visited = walk_with_restart(graph_, start, restart, kSteps, 1);
  EXPECT_TRUE(std::ranges::is_sorted(visited.counts, std::greater()));
  EXPECT_EQ(std::accumulate(visited.counts.begin(), visited.counts.end(), 0U), kSteps + 1);
  for (std::size_t i = 0; i < visited.vertices.size(); ++i)
    shares[visited.vertices[i]] -= visited.counts[i] / (kSteps + 1.0);
  for (const double error : shares) EXPECT_NEAR(error, 0, 0.005);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Traversals, testing::Range(1, 7));

TEST(Traversals, VisitsAreNotedWhileAHubsListIsRead) {
  struct Hub final : Graph {
    Neighbours neighbours(Vertex /*vertex*/) override { return {.own = leaves}; }
    void note_visited(std::size_t vertices) override {
      EXPECT_LT(vertices - std::exchange(noted, vertices), 5000);
    }
    std::vector<Vertex> leaves = std::vector<Vertex>(20'000);
    std::size_t noted = 0;
  } hub;
  std::iota(hub.leaves.begin(), hub.leaves.end(), 1);
  EXPECT_EQ(within_hops(hub, 0, 1).vertices, hub.leaves);
  EXPECT_EQ(hub.noted, 20'001);
}

}  // namespace
}  // namespace nearjoin::index
