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
  std::size_t hole;  // one that it lies next to
  std::vector<Vertex> vertices;
};

struct SplitHooks {
  // Is shown a whole part, and may choose it as its component's one that is not returned. It may do so once
  // for a component, whose other parts are then all explored.
  std::function<bool(std::size_t hole, std::span<const Vertex> vertices)> stays;
  // Is called for each further vertex that must be remembered, and may throw.
  std::function<void()> on_reach;
};

// Finds how components fell apart when vertices and edges left them. A hole is a connected piece of what has
// left, and rims[h] lists, once each, the remaining vertices next to hole h; of those that are known to be
// connected, one is enough. Returns all parts of each component but one, which is never explored much further
// than the others were: a split costs its smaller side.
std::vector<DetachedPart> find_detached_parts(std::span<const std::vector<Vertex>> rims,
                                              const Adjacency& adjacency, const SplitHooks& hooks = {});

}  // namespace nearjoin::index
