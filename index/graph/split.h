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

// Finds how components fell apart when vertices left them. seeds[c] lists, once each, what remains of
// component c's neighbours of those vertices. Returns all parts of each component but one, which is never
// explored further than the others were: a split costs its smaller side.
std::vector<DetachedPart> find_detached_parts(std::span<const std::vector<Vertex>> seeds,
                                              const Adjacency& adjacency);

}  // namespace nearjoin::index
