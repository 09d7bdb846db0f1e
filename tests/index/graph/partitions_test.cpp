#include <gmock/gmock.h>

#include "index/graph/hotspots.h"
#include "index/graph/packed_partition.h"
#include "tests/support/plain_graph.h"
#include "tests/support/scenario.h"

namespace nearjoin::index {
namespace {

using testing::ElementsAre;

TEST(Partitioner, DepthIsTheDistanceToAnotherPartition) {
  PlainGraph graph = PlainGraph::grid(20);
  graph.connect(1000, 1001);
  const Region region = graph.region();
  const RegionEdges edges(region);
  const PartitionSet set = Partitioner(edges, 5).next_set();
  std::map<Vertex, std::int32_t> part_of;
  for (std::uint32_t i = 0; i < region.size(); ++i) part_of[region.vertex(i)] = set.part_of[i];
  for (std::uint32_t i = 0; i < region.size(); ++i) {
    std::uint32_t nearest = kDeepest;
    for (const auto [vertex, hops] : graph.hops_from(region.vertex(i))) {
      if (part_of[vertex] != set.part_of[i]) nearest = std::min(nearest, hops);
    }
    EXPECT_EQ(set.depths[i], nearest);
  }
}

TEST(Partitioner, FurtherSetsMakeEarlierBoundariesInternal) {
  const Region region = PlainGraph::grid(80).region();
  const RegionEdges edges(region);
  const auto near_every_boundary = [&](int sets, bool complements) {
    Partitioner partitioner(edges, 16, complements);
    for (int set = 0; set < sets; ++set) partitioner.next_set();
    return std::ranges::count_if(partitioner.best_depths(), [](Depth depth) { return depth <= 2; });
  };
  EXPECT_LT(near_every_boundary(3, true), near_every_boundary(1, true) / 10);
  EXPECT_LT(near_every_boundary(3, true), near_every_boundary(3, false) / 2);
}

TEST(Partitioner, TakesTinyGraphsAndThoseWithoutEdges) {
  for (Vertex size = 1; size < 40; ++size) {
    PlainGraph graph;
    for (Vertex vertex = 0; vertex < size; ++vertex) graph.add(vertex);
    const Region region = graph.region();
    const RegionEdges edges(region);
    Partitioner partitioner(edges, 4);
    partitioner.next_set();
    EXPECT_THAT(partitioner.next_set().part_of, testing::Each(testing::Lt(partitioner.partitions())));
  }
}

TEST(PackedPartition, GivesBackItsVerticesButNotTheListsOfDenseOnes) {
  constexpr Vertex kFar = (Vertex{1} << 39) - 2;
  Region region;
  region.add(kFar, std::vector<Vertex>{0, 7}, false);
  region.add(5, std::vector<Vertex>{6}, false);
  region.add(7, std::vector<Vertex>{1, 2}, true);
  region.add(0, std::vector<Vertex>{kFar}, false);
  const std::string bytes = pack_partition(region, {0, 2, 3}, std::vector<Depth>{1, 2, 3, kDeepest},
                                           std::vector<Colour>{10, 11, 12, 13});
  const PackedPartition partition(bytes, nullptr);
  EXPECT_FALSE(partition.find(5));
  EXPECT_EQ(partition.find(0), 0);
  EXPECT_EQ(partition.find(kFar), 2);
  EXPECT_EQ(partition.depth(0), kDeepest);
  EXPECT_EQ(partition.colour(1), 12);
  EXPECT_TRUE(partition.is_dense(1));
  std::vector<Vertex> neighbours;
  partition.read_neighbours(2, neighbours);
  EXPECT_THAT(neighbours, ElementsAre(0, 7));
  partition.read_neighbours(1, neighbours);
  EXPECT_THAT(neighbours, ElementsAre());
  EXPECT_THROW(PackedPartition(bytes.substr(0, 20), nullptr), Error);
}

TEST(Hotspots, EvenTrafficOfAnyReachIsNoneButACrowdOnTheBoundaryIs) {
  Dice dice(1);
  DepthCounts counts;
  std::vector<Depth> depths(5000);
  for (Depth& depth : depths) counts.add(depth = 1 + dice.below(1 + dice.below(100)));
  for (const std::uint32_t most_reach : {2, 10, 60}) {
    CrossingTest test;
    for (int query = 0; query < 200'000; ++query) {
      const std::uint32_t reach = 1 + dice.below(most_reach);
      test.observe(dice.pick(depths) < reach, counts.crossing_share(reach));
      ASSERT_FALSE(test.is_hot());
      if (query % 100 == 0) test.age(0.9);
    }
    for (int query = 0; query < 200; ++query) test.observe(true, counts.crossing_share(2));
    EXPECT_TRUE(test.is_hot());
  }
}

TEST(Hotspots, ClustersAreTakenByQueriesForEachVertexWhileTheyFit) {
  std::vector<Envelope> envelopes(30, {1, 2, 3});
  envelopes.resize(50, {10, 11});
  envelopes.resize(90, {20, 21, 22, 23, 24, 25, 26, 27});
  envelopes.push_back({2, 3});    // which comes free
  envelopes.push_back({40, 41});  // which is not worth its room
  const auto ten = [](Colour) { return 10; };
  EXPECT_THAT(collect_envelopes(envelopes, ten, 60).colours, ElementsAre(1, 2, 3, 10, 11));
  EXPECT_EQ(collect_envelopes(envelopes, ten, 60).queries, 51);
  EXPECT_EQ(collect_envelopes(envelopes, ten, 1000).queries, 91);
  EXPECT_EQ(collect_envelopes(envelopes, ten, 5).queries, 0);
}

}  // namespace
}  // namespace nearjoin::index
