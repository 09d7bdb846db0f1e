// Two parts that have an edge between them share a border, which counts their matching pairs. When parts are
// joined, the one with fewer neighbours hands its borders to the other, so a border moves a logarithmic
// number of times.
//
// One pass is enough. A joined part's share with a third is a weighted mean of the two shares before, so a
// border whose edges have all been refused never comes to deserve joining.

#include "index/graph/cohesion.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <numeric>
#include <utility>

#include "base/cancellation.h"

namespace nearjoin::index {
namespace {

using Node = std::uint32_t;

class Parts {
 public:
  explicit Parts(const MatchGraph& graph) : parts_(graph.sizes.size()) {
    for (Node node = 0; node < parts_.size(); ++node)
      parts_[node] = {.parent = node, .rows = graph.sizes[node]};
    const std::size_t pairs = graph.edges.size() + graph.apart.size();
    borders_.reserve(pairs);
    neighbours_.reserve(2 * pairs);
    for (const NodePair edge : graph.edges) add_border(edge, pairs_between(edge.a, edge.b));
    for (const NodePair pair : graph.apart) add_border(pair, kClosed);
  }

  // A part goes by one of its nodes, and the calls below take those.
  Node find(Node node) {
    while (parts_[node].parent != node) node = parts_[node].parent = parts_[parts_[node].parent].parent;
    return node;
  }

  // The parts must have a border.
  bool cohere(Node a, Node b, Cohesion cohesion) const {
    const std::uint64_t matches = borders_.at(key_of(a, b));
    return matches != kClosed && __uint128_t{matches} * cohesion.denominator >=
                                     __uint128_t{pairs_between(a, b)} * cohesion.numerator;
  }

  void join(Node kept, Node gone) {
    if (parts_[kept].listed < parts_[gone].listed) std::swap(kept, gone);
    borders_.erase(key_of(kept, gone));
    for (std::uint32_t next = parts_[gone].first; next != kEnd;) {
      stop_if_cancelled();
      const std::uint32_t entry = std::exchange(next, neighbours_[next].next);
      const Node neighbour = find(neighbours_[entry].node);
      const auto border = borders_.find(key_of(gone, neighbour));
      if (border == borders_.end()) continue;
      const std::uint64_t matches = border->second;
      borders_.erase(border);
      if (add_matches(kept, neighbour, matches)) list(kept, entry);
    }
    parts_[kept].rows += parts_[gone].rows;
    parts_[gone].parent = kept;
  }

 private:
  static constexpr std::uint64_t kClosed = UINT64_MAX;  // in place of the matches of parts that stay apart
  static constexpr std::uint32_t kEnd = UINT32_MAX;

  struct Part {
    Node parent = 0;
    std::uint32_t rows = 0;
    std::uint32_t first = kEnd;  // of its list of neighbours
    std::uint32_t listed = 0;
  };

  // An entry of a part's list. Its node may since have joined this part, or another on the list.
  struct Neighbour {
    Node node = 0;
    std::uint32_t next = kEnd;
  };

  static std::uint64_t key_of(Node a, Node b) { return std::uint64_t{std::min(a, b)} << 32 | std::max(a, b); }

  std::uint64_t pairs_between(Node a, Node b) const { return std::uint64_t{parts_[a].rows} * parts_[b].rows; }

  // Returns true if the border is new.
  bool add_matches(Node a, Node b, std::uint64_t matches) {
    const auto [border, is_new] = borders_.try_emplace(key_of(a, b), 0);
    border->second += std::min(matches, kClosed - border->second);
    return is_new;
  }

  void add_border(NodePair pair, std::uint64_t matches) {
    stop_if_cancelled();
    if (pair.a == pair.b || !add_matches(pair.a, pair.b, matches)) return;
    for (const auto [part, neighbour] : {pair, NodePair{pair.b, pair.a}}) {
      neighbours_.push_back({neighbour});
      list(part, neighbours_.size() - 1);
    }
  }

  void list(Node part, std::uint32_t entry) {
    neighbours_[entry].next = std::exchange(parts_[part].first, entry);
    ++parts_[part].listed;
  }

  std::vector<Part> parts_;
  std::vector<Neighbour> neighbours_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> borders_;
};

}  // namespace

std::vector<std::uint32_t> cohesive_parts(const MatchGraph& graph, Cohesion cohesion) {
  Parts parts(graph);
  const auto join_each = [&](std::span<const NodePair> pairs, bool must) {
    for (const NodePair pair : pairs) {
      stop_if_cancelled();
      const Node a = parts.find(pair.a);
      const Node b = parts.find(pair.b);
      if (a != b && (must || parts.cohere(a, b, cohesion))) parts.join(a, b);
    }
  };
  join_each(graph.together, /*must=*/true);
  join_each(graph.edges, /*must=*/false);

  // A part's own place holds its smallest node from the moment that this is met.
  std::vector<Node> smallest(graph.sizes.size());
  std::iota(smallest.begin(), smallest.end(), 0);
  for (Node node = 0; node < smallest.size(); ++node) {
    Node& of_part = smallest[parts.find(node)];
    smallest[node] = of_part = std::min(of_part, node);
  }
  return smallest;
}

}  // namespace nearjoin::index
