#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <random>

#include "index/graph/traversals.h"

namespace nearjoin::index {
namespace {

// Gives the neighbour at this position, were all of them in ascending order.
Vertex neighbour_ranked(const Neighbours& neighbours, Vertex vertex, std::size_t rank) {
  const auto [own, shared, family] = neighbours;
  if (shared.empty()) return own[rank];
  const auto rank_of = [&neighbours, vertex](const Vertex& in_own) -> std::size_t {
    const auto smaller_shared =
        std::ranges::lower_bound(neighbours.shared, in_own) - neighbours.shared.begin();
    return (&in_own - neighbours.own.data()) + smaller_shared - (vertex < in_own ? 1 : 0);
  };
  const auto next_own = std::ranges::lower_bound(own, rank, {}, rank_of);
  if (next_own != own.end() && rank_of(*next_own) == rank) return *next_own;
  const std::size_t place = rank - (next_own - own.begin());
  return shared[shared[place] < vertex ? place : place + 1];
}

struct Visits {
  std::uint32_t count = 0;
  std::uint32_t hops = 0;  // of the shortest way from the start that the walk has shown
};

// The standard fixes the engine's numbers but not the distributions', so choices are made from the numbers.
class Walker {
 public:
  Walker(Graph& graph, Vertex start, std::uint64_t seed) : graph_(graph), start_(start), random_(seed) {
    restart();
  }

  bool draws(double chance) { return static_cast<double>(random_() >> 11) * 0x1p-53 < chance; }

  void restart() { arrive(start_, 0); }

  // Returns false at a vertex without neighbours.
  bool step() {
    const Neighbours neighbours = graph_.neighbours(at_);
    reach_ = std::max(reach_, hops_ + 1);
    const std::size_t degree = neighbours.own.size() + std::max<std::size_t>(neighbours.shared.size(), 1) - 1;
    if (degree == 0) return false;
    arrive(neighbour_ranked(neighbours, at_, random_() % degree), hops_ + 1);
    return true;
  }

  Vertex at() const { return at_; }
  std::uint32_t reach() const { return reach_; }
  const boost::unordered_flat_map<Vertex, Visits>& visits() const { return visits_; }

 private:
  void arrive(Vertex vertex, std::uint32_t hops) {
    Visits& visits = visits_.try_emplace(vertex, Visits{.hops = hops}).first->second;
    ++visits.count;
    hops_ = visits.hops = std::min(visits.hops, hops);
    at_ = vertex;
    graph_.note_visited(visits_.size());
  }

  Graph& graph_;
  Vertex start_;
  std::mt19937_64 random_;
  boost::unordered_flat_map<Vertex, Visits> visits_;
  Vertex at_ = 0;
  std::uint32_t hops_ = 0;
  std::uint32_t reach_ = 0;
};

}  // namespace

Traversal random_walk(Graph& graph, Vertex start, std::uint32_t steps, std::uint64_t seed) {
  Walker walker(graph, start, seed);
  Traversal walk{.vertices = {start}};
  while (walk.vertices.size() <= steps && walker.step()) walk.vertices.push_back(walker.at());
  walk.reach = walker.reach();
  return walk;
}

Traversal walk_with_restart(Graph& graph, Vertex start, double restart, std::uint32_t steps,
                            std::uint64_t seed) {
  Walker walker(graph, start, seed);
  for (std::uint32_t step = 0; step < steps; ++step) {
    if (walker.draws(restart) || !walker.step()) walker.restart();
  }
  std::vector<std::pair<std::int64_t, Vertex>> ranked;
  ranked.reserve(walker.visits().size());
  for (const auto& [vertex, visits] : walker.visits())
    ranked.emplace_back(-std::int64_t{visits.count}, vertex);
  std::ranges::sort(ranked);
  Traversal visited{.reach = walker.reach()};
  for (const auto& [negated_count, vertex] : ranked) {
    visited.vertices.push_back(vertex);
    visited.counts.push_back(-negated_count);
  }
  return visited;
}

}  // namespace nearjoin::index
