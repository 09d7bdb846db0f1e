// When vertices leave a component, it may fall apart. A search starts from each of their former neighbours,
// and all of them take turns. Searches that meet are merged, and one that runs out has found a whole part.
// The last one need not finish, so the largest part is never explored.

#include "index/graph/split.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/cancellation.h"
#include "index/graph/union_find.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kLargestQuota = 1024;

// A traversal from one seed, or from several that have met.
struct Search {
  std::vector<Vertex> expanded;
  std::vector<Vertex> frontier;
  std::size_t next = 0;  // the frontier before this has been expanded
};

class Splitter {
 public:
  explicit Splitter(std::span<const std::vector<Vertex>> seeds) : running_(seeds.size()) {
    for (std::size_t component = 0; component < seeds.size(); ++component) {
      for (const Vertex seed : seeds[component]) {
        running_[component].push_back(searches_.size());
        owners_[seed] = searches_.size();
        searches_.push_back({.frontier = {seed}});
      }
      if (seeds[component].size() > 1) open_.push_back(component);
    }
    met_ = UnionFind(searches_.size());
  }

  std::vector<DetachedPart> run(const Adjacency& adjacency) {
    for (std::size_t quota = 1; !open_.empty(); quota = std::min(quota * 2, kLargestQuota)) {
      stop_if_cancelled();
      std::vector<Vertex> round;
      for (const std::size_t component : open_) pick(running_[component], quota, round);
      std::vector<std::uint32_t> pickers(round.size());
      for (std::size_t i = 0; i < round.size(); ++i) pickers[i] = owners_[round[i]];
      adjacency(round, [&](std::size_t i, Vertex neighbour) { reach(met_.find(pickers[i]), neighbour); });
      std::erase_if(open_, [&](std::size_t component) { return settle(component); });
    }
    return std::move(parts_);
  }

 private:
  // Shares the quota among a component's searches; those left out go first next time.
  void pick(std::vector<std::uint32_t>& running, std::size_t quota, std::vector<Vertex>& round) {
    const std::size_t served = std::min(quota, running.size());
    for (std::size_t i = 0; i < served; ++i) {
      Search& search = searches_[running[i]];
      for (std::size_t n = quota / served; n > 0 && search.next < search.frontier.size(); --n) {
        round.push_back(search.frontier[search.next++]);
        search.expanded.push_back(round.back());
      }
    }
    std::rotate(running.begin(), running.begin() + static_cast<std::ptrdiff_t>(served), running.end());
  }

  void reach(std::uint32_t search, Vertex vertex) {
    const auto [owner, is_new] = owners_.try_emplace(vertex, search);
    if (is_new) return searches_[search].frontier.push_back(vertex);
    const std::uint32_t other = met_.find(owner->second);
    if (other == search) return;
    met_.unite(search, other);
    Search& kept = searches_[std::min(search, other)];
    Search absorbed = std::move(searches_[std::max(search, other)]);
    if (absorbed.frontier.size() > kept.frontier.size()) std::swap(kept, absorbed);
    kept.expanded.insert(kept.expanded.end(), absorbed.expanded.begin(), absorbed.expanded.end());
    kept.frontier.insert(kept.frontier.end(), absorbed.frontier.data() + absorbed.next,
                         absorbed.frontier.data() + absorbed.frontier.size());
  }

  // Reports the searches that have run out. True once at most one is left.
  bool settle(std::size_t component) {
    std::vector<std::uint32_t>& running = running_[component];
    std::erase_if(running, [&](std::uint32_t search) { return met_.find(search) != search; });
    std::size_t left = running.size();
    std::erase_if(running, [&](std::uint32_t number) {
      Search& search = searches_[number];
      if (left == 1 || search.next < search.frontier.size()) return false;
      parts_.push_back({component, std::move(search.expanded)});
      --left;
      return true;
    });
    return left == 1;
  }

  std::vector<Search> searches_;
  UnionFind met_{0};
  boost::unordered_flat_map<Vertex, std::uint32_t> owners_;
  std::vector<std::vector<std::uint32_t>> running_;  // for each component
  std::vector<std::size_t> open_;                    // components with several searches running
  std::vector<DetachedPart> parts_;
};

}  // namespace

std::vector<DetachedPart> find_detached_parts(std::span<const std::vector<Vertex>> seeds,
                                              const Adjacency& adjacency) {
  return Splitter(seeds).run(adjacency);
}

}  // namespace nearjoin::index
