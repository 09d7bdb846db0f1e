#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "index/graph/traversals.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kVisitsBetweenNotes = 4096;  // within one list, such as a hub's

// A search from one vertex, a hop at a time.
class Ripple {
 public:
  Ripple(Graph& graph, Vertex start) : graph_(graph), parents_(256), frontier_{start} {
    parents_.emplace(start, start);
  }

  // `others` are the vertices that the query remembers elsewhere.
  void spread(std::size_t others) {
    std::vector<Vertex> next;
    for (const Vertex vertex : frontier_) {
      const Neighbours neighbours = graph_.neighbours(vertex);
      const auto reach = [&](std::span<const Vertex> list) {
        for (const Vertex neighbour : list) {
          if (!parents_.try_emplace(neighbour, vertex).second) continue;
          next.push_back(neighbour);
          if (next.size() % kVisitsBetweenNotes == 0) graph_.note_visited(size() + others);
        }
      };
      reach(neighbours.own);
      if (!neighbours.shared.empty() && families_.insert(neighbours.family).second) reach(neighbours.shared);
      graph_.note_visited(size() + others);
    }
    std::ranges::sort(next);
    frontier_ = std::move(next);
  }

  const std::vector<Vertex>& frontier() const { return frontier_; }
  std::size_t size() const { return parents_.size(); }
  bool has_reached(Vertex vertex) const { return parents_.contains(vertex); }

  // The vertex is not counted as its own neighbour.
  void append_way_back(Vertex vertex, std::vector<Vertex>& out) const {
    for (Vertex parent = 0; (parent = parents_.at(vertex)) != vertex; vertex = parent) out.push_back(parent);
  }

 private:
  Graph& graph_;
  boost::unordered_flat_map<Vertex, Vertex> parents_;
  boost::unordered_flat_set<Vertex> families_;  // whose shared list has been read
  std::vector<Vertex> frontier_;                // ascending
};

}  // namespace

Traversal within_hops(Graph& graph, Vertex start, std::uint32_t hops) {
  Traversal found;
  for (Ripple ripple(graph, start); found.reach < hops && !ripple.frontier().empty();) {
    ripple.spread(0);
    found.vertices.insert(found.vertices.end(), ripple.frontier().begin(), ripple.frontier().end());
    found.counts.resize(found.vertices.size(), ++found.reach);
  }
  return found;
}

// The smaller frontier spreads. Wherever it first meets the other search, it meets that one's frontier, so
// any meeting point lies on a shortest path.
Traversal shortest_path(Graph& graph, Vertex from, Vertex to) {
  if (from == to) return {.vertices = {from}};
  Traversal path;
  Ripple forward(graph, from);
  Ripple backward(graph, to);
  while (!forward.frontier().empty() && !backward.frontier().empty()) {
    const bool goes_forward = forward.frontier().size() <= backward.frontier().size();
    Ripple& moving = goes_forward ? forward : backward;
    const Ripple& waiting = goes_forward ? backward : forward;
    moving.spread(waiting.size());
    ++path.reach;
    const auto met =
        std::ranges::find_if(moving.frontier(), [&](Vertex vertex) { return waiting.has_reached(vertex); });
    if (met == moving.frontier().end()) continue;
    path.vertices = {*met};
    forward.append_way_back(*met, path.vertices);
    std::ranges::reverse(path.vertices);
    backward.append_way_back(*met, path.vertices);
    ++path.reach;
    return path;
  }
  path.reach = ~std::uint32_t{0};  // the ends are in two components
  return path;
}

}  // namespace nearjoin::index
