#pragma once

#include <vector>

#include "index/graph/graph.h"

// The graph queries. No answer depends on how a Graph divides a vertex's neighbours between its two lists.
namespace nearjoin::index {

struct Traversal {
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> counts;  // one for each vertex, where the query says so
  std::uint32_t reach = 0;            // the lists that it read lie fewer hops than this from the start
};

// The vertices within so many hops, less the start: nearest first, then ascending. The counts are their hops.
Traversal within_hops(Graph& graph, Vertex start, std::uint32_t hops);

// Both ends included; no vertices if there is no path.
Traversal shortest_path(Graph& graph, Vertex from, Vertex to);

// The start, then a neighbour chosen evenly at each step. It ends early only if the start has none.
Traversal random_walk(Graph& graph, Vertex start, std::uint32_t steps, std::uint64_t seed);

// A walk that returns to the start, in place of a step, with the chance `restart`. Gives each vertex once,
// most visited first, then ascending. The counts are the visits, and add up to `steps` + 1.
Traversal walk_with_restart(Graph& graph, Vertex start, double restart, std::uint32_t steps,
                            std::uint64_t seed);

}  // namespace nearjoin::index
