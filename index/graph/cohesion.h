#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Groups that no single bridge holds together. Each node starts as a part of its own, and the edges are taken
// closest first. An edge joins its two parts if enough of all the pairs between them match.
namespace nearjoin::index {

// The least share of the pairs between two parts that must match. Zero gives connected components.
struct Cohesion {
  std::uint64_t numerator = 0;
  std::uint64_t denominator = 1;

  bool is_zero() const { return numerator == 0; }
};

struct NodePair {
  std::uint32_t a;
  std::uint32_t b;
};

struct MatchGraph {
  // How many rows each node stands for; below 2^32 in all. An edge says that each row of one node matches
  // each row of the other.
  std::span<const std::uint32_t> sizes;
  std::span<const NodePair> edges;     // closest first and each once; with `apart`, fewer than 2^31
  std::span<const NodePair> together;  // joined before all else, whatever the cohesion
  std::span<const NodePair> apart;     // never joined, unless `together` connects them
};

// Returns for each node the smallest node of its part. The time is that of sorting the pairs, at worst.
std::vector<std::uint32_t> cohesive_parts(const MatchGraph& graph, Cohesion cohesion);

// The most that it takes, for so many nodes and so many pairs of all three kinds.
constexpr std::uint64_t memory_for_cohesion(std::uint64_t nodes, std::uint64_t pairs) {
  return 32 * nodes + 96 * pairs;
}

}  // namespace nearjoin::index
