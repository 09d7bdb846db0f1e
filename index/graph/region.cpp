#include "index/graph/region.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>

#include "base/cancellation.h"

namespace nearjoin::index {

RegionEdges::RegionEdges(const Region& region) : starts(region.size() + 2), leaving(region.size()) {
  boost::unordered_flat_map<Vertex, std::uint32_t> numbers(region.size());
  for (std::uint32_t number = 0; number < region.size(); ++number)
    numbers.emplace(region.vertex(number), number);

  // Only one end of an edge may list it, if the other is dense.
  std::vector<std::pair<std::int32_t, std::int32_t>> edges;
  for (std::uint32_t number = 0; number < region.size(); ++number) {
    stop_if_cancelled();
    for (const Vertex neighbour : region.neighbours(number)) {
      if (const auto found = numbers.find(neighbour); found == numbers.end()) {
        ++leaving[number];
      } else {
        edges.emplace_back(std::min(number, found->second), std::max(number, found->second));
      }
    }
  }
  std::ranges::sort(edges);
  stop_if_cancelled();
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());

  for (const auto& [one, other] : edges) {
    ++starts[one + 2];
    ++starts[other + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  targets.resize(2 * edges.size());
  for (const auto& [one, other] : edges) {
    targets[starts[one + 1]++] = other;
    targets[starts[other + 1]++] = one;
  }
  starts.pop_back();
}

std::uint32_t RegionEdges::cut_edges(std::uint32_t number, std::span<const std::int32_t> part_of) const {
  return leaving[number] + std::ranges::count_if(of(number), [&](std::int32_t other) {
           return part_of[other] != part_of[number];
         });
}

std::vector<Depth> RegionEdges::depths(std::span<const std::int32_t> part_of) const {
  std::vector<Depth> depth(size(), kDeepest);
  std::vector<std::uint32_t> queue;
  for (std::uint32_t number = 0; number < size(); ++number) {
    if (cut_edges(number, part_of) == 0) continue;
    depth[number] = 1;
    queue.push_back(number);
  }
  for (std::size_t next = 0; next < queue.size() && depth[queue[next]] + 1 < kDeepest; ++next) {
    for (const std::int32_t other : of(queue[next])) {
      if (depth[other] != kDeepest) continue;
      depth[other] = depth[queue[next]] + 1;
      queue.push_back(other);
    }
  }
  return depth;
}

}  // namespace nearjoin::index
