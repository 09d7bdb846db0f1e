#pragma once

#include <vector>

#include "index/graph/graph.h"

namespace nearjoin::index {

// Some of a graph's vertices, numbered as they are added, with their neighbours, which may lie outside it.
class Region {
 public:
  // The list is ascending. That of a dense vertex is only a few of its neighbours, to keep it near them.
  void add(Vertex vertex, std::span<const Vertex> neighbours, bool dense) {
    vertices_.push_back(vertex);
    dense_.push_back(dense);
    lists_.insert(lists_.end(), neighbours.begin(), neighbours.end());
    starts_.push_back(lists_.size());
  }

  std::uint32_t size() const { return vertices_.size(); }
  Vertex vertex(std::uint32_t number) const { return vertices_[number]; }
  bool is_dense(std::uint32_t number) const { return dense_[number]; }
  std::span<const Vertex> neighbours(std::uint32_t number) const {
    return {lists_.data() + starts_[number], lists_.data() + starts_[number + 1]};
  }

 private:
  std::vector<Vertex> vertices_;
  std::vector<bool> dense_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<Vertex> lists_;
};

// How many hops lie between a vertex and the nearest one outside its partition. A query of up to so many hops
// reads no other partition.
using Depth = std::uint8_t;
inline constexpr Depth kDeepest = 255;  // that far or farther, or there is no way out

// A region's edges by the numbers of their ends, each from both sides, as METIS takes them.
struct RegionEdges {
  explicit RegionEdges(const Region& region);

  std::uint32_t size() const { return leaving.size(); }
  std::span<const std::int32_t> of(std::uint32_t number) const {
    return {targets.data() + starts[number], targets.data() + starts[number + 1]};
  }

  // Gives the depth of each vertex, from the partition that each lies in.
  std::vector<Depth> depths(std::span<const std::int32_t> part_of) const;
  // Edges from the vertex to other partitions and out of the region.
  std::uint32_t cut_edges(std::uint32_t number, std::span<const std::int32_t> part_of) const;

  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> targets;
  std::vector<std::uint32_t> leaving;  // each vertex's edges out of the region
};

}  // namespace nearjoin::index
