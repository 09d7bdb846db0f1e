#pragma once

#include <cstdint>
#include <span>

namespace nearjoin::index {

using Vertex = std::uint64_t;

// A vertex's neighbours, in two ascending lists that have none in common. Vertices that are all neighbours of
// each other, such as records with equal values, may form a family. They then share one list, which includes
// themselves, so that the clique is listed once.
struct Neighbours {
  std::span<const Vertex> own;
  std::span<const Vertex> shared;  // empty if the vertex has no family
  Vertex family = 0;
};

// An undirected graph, as one query reads it. Either call may throw to stop the query.
class Graph {
 public:
  virtual ~Graph() = default;

  // The lists last until it is called again.
  virtual Neighbours neighbours(Vertex vertex) = 0;

  // The graph is told how many vertices the query remembers, whenever that may have grown.
  virtual void note_visited(std::size_t /*vertices*/) {}
};

}  // namespace nearjoin::index
