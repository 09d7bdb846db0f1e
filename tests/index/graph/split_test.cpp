#include "index/graph/split.h"

#include <gmock/gmock.h>

namespace nearjoin::index {
namespace {

// A path of a million vertices from which vertex 10 has gone.
TEST(Split, CostsTheSmallerSide) {
  std::size_t expanded = 0;
  const Adjacency path = [&](std::span<const Vertex> vertices, const auto& visit) {
    expanded += vertices.size();
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      for (const Vertex next : {vertices[i] - 1, vertices[i] + 1}) {
        if (next < 1'000'000 && next != 10) visit(i, next);
      }
    }
  };
  const std::vector<std::vector<Vertex>> seeds{{11, 9}};
  const std::vector<DetachedPart> parts = find_detached_parts(seeds, path);
  ASSERT_EQ(parts.size(), 1U);
  EXPECT_THAT(parts[0].vertices, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_LT(expanded, 30U);
}

TEST(Split, ACliqueIsSettledByOneVertex) {
  std::vector<std::vector<Vertex>> seeds(1);
  for (Vertex vertex = 0; vertex < 1000; ++vertex) seeds[0].push_back(vertex);
  std::size_t expanded = 0;
  const Adjacency clique = [&](std::span<const Vertex> vertices, const auto& visit) {
    expanded += vertices.size();
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      for (const Vertex other : seeds[0]) visit(i, other);
    }
  };
  EXPECT_TRUE(find_detached_parts(seeds, clique).empty());
  EXPECT_EQ(expanded, 1U);
}

// A tail of 40 vertices hangs from a vast tree. The seeds are the tail's tip and a vertex of the tree.
TEST(Split, ASearchThatIsFarAheadWaits) {
  constexpr Vertex kRoot = 40;
  std::size_t expanded = 0;
  const Adjacency graph = [&](std::span<const Vertex> vertices, const auto& visit) {
    expanded += vertices.size();
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      if (vertices[i] < kRoot) visit(i, vertices[i] + 1);
      for (Vertex child = 0; vertices[i] >= kRoot && child < 10; ++child) visit(i, vertices[i] * 10 + child);
    }
  };
  const std::vector<std::vector<Vertex>> seeds{{kRoot, 0}};
  EXPECT_TRUE(find_detached_parts(seeds, graph).empty());
  EXPECT_LT(expanded, 60U);
}

// A ring, and then a path, has lost 30 and 33. The ends of the stretch between are on two rims.
TEST(Split, APartMakesOneHoleOfThoseAroundIt) {
  for (const Vertex size : {100, 1'000'000}) {
    const bool is_ring = size == 100;
    const Adjacency graph = [&](std::span<const Vertex> vertices, const auto& visit) {
      for (std::size_t i = 0; i < vertices.size(); ++i) {
        for (Vertex next : {vertices[i] - 1, vertices[i] + 1}) {
          if (is_ring) next = (next + size) % size;
          if (next < size && next != 30 && next != 33) visit(i, next);
        }
      }
    };
    const std::vector<std::vector<Vertex>> rims{{29, 31}, {32, 34}};
    std::vector<std::size_t> sizes;
    for (const DetachedPart& part : find_detached_parts(rims, graph)) sizes.push_back(part.vertices.size());
    EXPECT_EQ(sizes, is_ring ? std::vector<std::size_t>{2} : (std::vector<std::size_t>{2, 30}));
  }
}

TEST(Split, APartMayBeChosenToStay) {
  const Adjacency path = [&](std::span<const Vertex> vertices, const auto& visit) {
    for (std::size_t i = 0; i < vertices.size(); ++i) {
      for (const Vertex next : {vertices[i] - 1, vertices[i] + 1}) {
        if (next < 100 && next != 1) visit(i, next);
      }
    }
  };
  const std::vector<std::vector<Vertex>> seeds{{0, 2}};
  const auto has_zero = [](std::size_t, std::span<const Vertex> part) { return part.front() == 0; };
  const std::vector<DetachedPart> parts = find_detached_parts(seeds, path, {.stays = has_zero});
  ASSERT_EQ(parts.size(), 1U);
  EXPECT_EQ(parts[0].vertices.size(), 98U);
}

}  // namespace
}  // namespace nearjoin::index
