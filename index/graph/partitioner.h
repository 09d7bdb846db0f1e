#pragma once

#include <vector>

#include "index/graph/region.h"

namespace nearjoin::index {

inline constexpr unsigned kMaxPartitionSets = 8;
// This bound keeps the sum of all edges' weights within 31 bits.
inline constexpr std::size_t kMaxRegionNeighbours = 1 << 22;

// One way to cut a region. Both lists have an element for each vertex.
struct PartitionSet {
  std::vector<std::int32_t> part_of;  // some partitions may be empty
  std::vector<Depth> depths;
};

// Cuts a region with METIS, again and again. Each set complements the earlier ones: the edges that they cut,
// and those near where all of them have a boundary, weigh more, and so become internal.
class Partitioner {
 public:
  // With `complements` off, sets differ only by METIS's seed: the benchmark's baseline. The edges must
  // outlive this.
  Partitioner(const RegionEdges& edges, std::uint32_t partitions, bool complements = true);

  PartitionSet next_set();

  // There are as many as were asked for, unless the region is too small.
  std::uint32_t partitions() const { return partitions_; }
  // The depth of each vertex, in the set where it lies deepest.
  const std::vector<Depth>& best_depths() const { return best_depths_; }

 private:
  std::vector<std::int32_t> weights() const;

  const RegionEdges& edges_;
  std::uint32_t partitions_;
  bool complements_;
  std::int32_t sets_ = 0;
  std::vector<Depth> best_depths_;
  std::vector<std::uint8_t> times_cut_;  // of each target
};

// Colour-blocks are small connected groups of vertices, by which the paths of queries are traced.
using Colour = std::uint32_t;

// Colours one partition's vertices from `next` on, and returns the first colour left. `colours` has an
// element for each vertex of the region, which is kNoColour for those of the partition.
inline constexpr Colour kNoColour = ~Colour{0};
Colour colour_partition(const RegionEdges& edges, std::span<const std::int32_t> part_of,
                        std::span<const std::uint32_t> members, Colour next, std::span<Colour> colours);

}  // namespace nearjoin::index
