// When vertices leave a component, it may fall apart. A search starts from each of their former neighbours,
// and all of them take turns. Searches that meet are merged, and one that runs out has found a whole part.
// The last one need not finish, so one that is far ahead waits for the others to run into it or run out.

#include "index/graph/split.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "base/cancellation.h"
#include "index/graph/union_find.h"

namespace nearjoin::index {
namespace {

// A round expands up to so many vertices of a component, or a share of its searches if that is more.
constexpr std::size_t kLargestQuota = 1024;
constexpr std::size_t kSearchesForAVertex = 16;

// A traversal from one seed, or from several that have met.
struct Search {
  std::vector<Vertex> expanded;
  std::vector<Vertex> frontier;
  std::size_t next = 0;  // the frontier before this has been expanded

  std::size_t waiting() const { return frontier.size() - next; }
  std::size_t reached() const { return expanded.size() + waiting(); }
};

struct Component {
  std::vector<std::uint32_t> running;
  std::size_t spared = 1;  // so many searches need not finish
};

class Splitter {
 public:
  Splitter(std::span<const std::vector<Vertex>> seeds, const SplitHooks& hooks)
      : hooks_(hooks), components_(seeds.size()) {
    for (std::size_t component = 0; component < seeds.size(); ++component) {
      if (seeds[component].size() < 2) continue;
      open_.push_back(component);
      for (const Vertex seed : seeds[component]) {
        components_[component].running.push_back(searches_.size());
        owners_[seed] = searches_.size();
        searches_.push_back({.frontier = {seed}});
      }
    }
    met_ = UnionFind(searches_.size());
  }

  std::vector<DetachedPart> run(const Adjacency& adjacency) {
    for (std::size_t quota = 1; !open_.empty();
         quota = std::min(quota * 2, searches_.size() + kLargestQuota)) {
      stop_if_cancelled();
      std::vector<Vertex> round;
      for (const std::size_t component : open_) pick(components_[component], quota, round);
      std::vector<std::uint32_t> pickers(round.size());
      for (std::size_t i = 0; i < round.size(); ++i) pickers[i] = owners_[round[i]];
      adjacency(round, [&](std::size_t i, Vertex neighbour) { reach(met_.find(pickers[i]), neighbour); });
      std::erase_if(open_, [&](std::size_t component) { return settle(component); });
    }
    return std::move(parts_);
  }

 private:
  // Returns the search that has reached more than twice as much as any other, or null.
  const Search* far_ahead(const Component& component) const {
    const Search* first = &searches_[component.running.front()];
    std::size_t second = 0;
    for (const std::uint32_t number : std::span(component.running).subspan(1)) {
      const Search* other = &searches_[number];
      if (other->reached() > first->reached()) std::swap(first, other);
      second = std::max(second, other->reached());
    }
    return first->reached() > 2 * second ? first : nullptr;
  }

  // Shares the quota among a component's searches; those left out go first next time. Most meet another at
  // once, so each one's share grows only with what it has had.
  void pick(Component& component, std::size_t quota, std::vector<Vertex>& round) {
    std::vector<std::uint32_t>& running = component.running;
    const Search* resting = component.spared > 0 ? far_ahead(component) : nullptr;
    const std::size_t end =
        round.size() + std::min(quota, std::max(kLargestQuota, running.size() / kSearchesForAVertex));
    auto served = running.begin();
    for (; served != running.end() && round.size() < end; ++served) {
      Search& search = searches_[*served];
      if (&search == resting) continue;
      for (std::size_t n = std::min({end - round.size(), search.waiting(), 1 + search.expanded.size() / 2});
           n > 0; --n) {
        round.push_back(search.frontier[search.next++]);
        search.expanded.push_back(round.back());
      }
    }
    std::rotate(running.begin(), served, running.end());
  }

  void reach(std::uint32_t search, Vertex vertex) {
    const auto [owner, is_new] = owners_.try_emplace(vertex, search);
    if (is_new) {
      if (hooks_.on_reach) hooks_.on_reach();
      return searches_[search].frontier.push_back(vertex);
    }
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

  // Reports the searches that have run out. Returns true once none is left that needs to finish.
  bool settle(std::size_t number) {
    Component& component = components_[number];
    std::erase_if(component.running, [&](std::uint32_t search) { return met_.find(search) != search; });
    std::size_t left = component.running.size();
    std::erase_if(component.running, [&](std::uint32_t which) {
      Search& search = searches_[which];
      if (left == component.spared || search.waiting() > 0) return false;
      if (component.spared > 0 && hooks_.stays && hooks_.stays(number, search.expanded)) {
        component.spared = 0;
      } else {
        parts_.push_back({number, std::move(search.expanded)});
      }
      --left;
      return true;
    });
    return left == component.spared;
  }

  const SplitHooks& hooks_;
  std::vector<Search> searches_;
  UnionFind met_{0};
  boost::unordered_flat_map<Vertex, std::uint32_t> owners_;
  std::vector<Component> components_;
  std::vector<std::size_t> open_;  // components with searches that need to finish
  std::vector<DetachedPart> parts_;
};

}  // namespace

std::vector<DetachedPart> find_detached_parts(std::span<const std::vector<Vertex>> seeds,
                                              const Adjacency& adjacency, const SplitHooks& hooks) {
  return Splitter(seeds, hooks).run(adjacency);
}

}  // namespace nearjoin::index
