#pragma once

#include <map>
#include <set>
#include <vector>

#include "index/graph/region.h"

namespace nearjoin {

// Every vertex with all its neighbours.
class PlainGraph : public index::Graph {
 public:
  void add(index::Vertex vertex) { lists[vertex]; }
  void connect(index::Vertex a, index::Vertex b) {
    if (a == b) return;
    lists[a].insert(b);
    lists[b].insert(a);
  }

  index::Neighbours neighbours(index::Vertex vertex) override {
    list_.assign(lists.at(vertex).begin(), lists.at(vertex).end());
    return {.own = list_};
  }

  // The start included.
  std::map<index::Vertex, std::uint32_t> hops_from(index::Vertex start, std::uint32_t most = ~0U) const {
    std::map<index::Vertex, std::uint32_t> hops{{start, 0}};
    std::vector<index::Vertex> queue{start};
    for (std::size_t next = 0; next < queue.size() && hops[queue[next]] < most; ++next) {
      for (const index::Vertex other : lists.at(queue[next])) {
        if (hops.emplace(other, hops[queue[next]] + 1).second) queue.push_back(other);
      }
    }
    return hops;
  }

  index::Region region() {
    index::Region whole;
    for (const auto& [vertex, list] : lists) whole.add(vertex, neighbours(vertex).own, false);
    return whole;
  }

  static PlainGraph grid(index::Vertex side) {
    PlainGraph graph;
    for (index::Vertex vertex = 0; vertex < side * side; ++vertex) {
      if (vertex % side > 0) graph.connect(vertex, vertex - 1);
      if (vertex >= side) graph.connect(vertex, vertex - side);
    }
    return graph;
  }

  std::map<index::Vertex, std::set<index::Vertex>> lists;

 private:
  std::vector<index::Vertex> list_;
};

}  // namespace nearjoin
