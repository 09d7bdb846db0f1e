#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "index/graph/graph.h"

namespace nearjoin::index {

// Calls visit(i, n) for each neighbour n of each vertices[i].
using Adjacency = std::function<void(std::span<const Vertex> vertices,
                                     const std::function<void(std::size_t, Vertex)>& visit)>;

struct DetachedPart {
  std::size_t component;
  std::vector<Vertex> vertices;
};

struct SplitHooks {
  // Is shown a whole part, and may choose it as the one not to be returned. All the others are then explored.
  std::function<bool(std::size_t component, std::span<const Vertex> vertices)> stays;
  // Is called for each further vertex that must be remembered, and may throw.
  std::function<void()> on_reach;
};

// Finds how components fell apart when vertices left them. seeds[c] lists, once each, what remains of
// component c's neighbours of those vertices. Returns all parts of each component but one, which is never
// explored much further than the others were: a split costs its smaller side.
std::vector<DetachedPart> find_detached_parts(std::span<const std::vector<Vertex>> seeds,
                                              const Adjacency& adjacency, const SplitHooks& hooks = {});

}  // namespace nearjoin::index
