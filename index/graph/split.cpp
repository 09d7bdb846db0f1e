// A component stays whole if the rim of each hole is still connected, since any path can then go around. So a
// search starts from each vertex of a rim, and they take turns. Searches that meet are merged, and a hole is
// closed once it has only one. A search that runs out has found a whole part, which becomes one hole with all
// those next to it. A hole's last search need not finish, so one that is far ahead waits for the others.

#include "index/graph/split.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "base/cancellation.h"
#include "index/graph/union_find.h"

namespace nearjoin::index {
namespace {

// A round expands up to so many vertices for a hole, or a share of its searches if that is more.
constexpr std::size_t kLargestQuota = 1024;
constexpr std::size_t kSearchesForAVertex = 16;

// A traversal from one seed, or from several that have met.
struct Search {
  std::vector<Vertex> expanded;
  std::vector<Vertex> frontier;
  std::size_t next = 0;         // the frontier before this has been expanded
  std::uint64_t last_pass = 0;  // that saw it, as it may run for several holes

  std::size_t waiting() const { return frontier.size() - next; }
  std::size_t reached() const { return expanded.size() + waiting(); }
};

struct Hole {
  std::vector<std::uint32_t> running;
  std::size_t spared = 1;  // so many searches need not finish
};

class Splitter {
 public:
  Splitter(std::span<const std::vector<Vertex>> rims, const SplitHooks& hooks)
      : hooks_(hooks), holes_(rims.size()) {
    for (std::size_t hole = 0; hole < rims.size(); ++hole) {
      if (rims[hole].size() < 2) continue;
      open_.push_back(hole);
      for (const Vertex seed : rims[hole]) {
        const auto [owner, is_new] = owners_.try_emplace(seed, searches_.size());
        if (is_new) searches_.push_back({.frontier = {seed}});
        holes_[hole].running.push_back(owner->second);
      }
    }
    met_ = UnionFind(searches_.size());
  }

  std::vector<DetachedPart> run(const Adjacency& adjacency) {
    for (std::size_t quota = 1; !open_.empty();
         quota = std::min(quota * 2, searches_.size() + kLargestQuota)) {
      stop_if_cancelled();
      std::vector<Vertex> round;
      ++pass_;
      for (const std::size_t hole : open_) pick(holes_[hole], quota, round);
      std::vector<std::uint32_t> pickers(round.size());
      for (std::size_t i = 0; i < round.size(); ++i) pickers[i] = owners_[round[i]];
      adjacency(round, [&](std::size_t i, Vertex neighbour) { reach(met_.find(pickers[i]), neighbour); });
      unite_holes();
      std::erase_if(open_, [&](std::size_t hole) { return settle(hole); });
    }
    return std::move(parts_);
  }

 private:
  bool is_seen_again(Search& search) const { return std::exchange(search.last_pass, pass_) == pass_; }

  // Returns the search that has reached more than twice as much as any other, or null.
  const Search* far_ahead(const Hole& hole) const {
    const Search* first = &searches_[hole.running.front()];
    std::size_t second = 0;
    for (const std::uint32_t number : std::span(hole.running).subspan(1)) {
      const Search* other = &searches_[number];
      if (other->reached() > first->reached()) std::swap(first, other);
      second = std::max(second, other->reached());
    }
    return first->reached() > 2 * second ? first : nullptr;
  }

  // Shares the quota among a hole's searches; those left out go first next time. Most meet another at
  // once, so each one's share grows only with what it has had.
  void pick(Hole& hole, std::size_t quota, std::vector<Vertex>& round) {
    std::vector<std::uint32_t>& running = hole.running;
    const Search* resting = hole.spared > 0 ? far_ahead(hole) : nullptr;
    const std::size_t end =
        round.size() + std::min(quota, std::max(kLargestQuota, running.size() / kSearchesForAVertex));
    auto served = running.begin();
    for (; served != running.end() && round.size() < end; ++served) {
      Search& search = searches_[*served];
      if (&search == resting || is_seen_again(search)) continue;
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

  // Makes one hole of those that lie next to the same whole part.
  void unite_holes() {
    boost::unordered_flat_map<std::uint32_t, std::uint32_t> first_holes;
    UnionFind united(open_.size());
    for (std::uint32_t i = 0; i < open_.size(); ++i) {
      for (std::uint32_t& search : holes_[open_[i]].running) {
        search = met_.find(search);
        if (searches_[search].waiting() == 0)
          united.unite(i, first_holes.try_emplace(search, i).first->second);
      }
    }
    for (std::uint32_t i = 0; i < open_.size(); ++i) {
      if (united.find(i) == i) continue;
      const Hole absorbed = std::exchange(holes_[open_[i]], {.spared = 0});
      Hole& kept = holes_[open_[united.find(i)]];
      kept.running.insert(kept.running.end(), absorbed.running.begin(), absorbed.running.end());
      kept.spared = std::min(kept.spared, absorbed.spared);
    }
  }

  // Reports the searches that have run out. Returns true once none is left that needs to finish.
  bool settle(std::size_t number) {
    Hole& hole = holes_[number];
    ++pass_;
    std::erase_if(hole.running, [&](std::uint32_t search) { return is_seen_again(searches_[search]); });
    std::size_t left = hole.running.size();
    std::erase_if(hole.running, [&](std::uint32_t which) {
      Search& search = searches_[which];
      if (left == hole.spared || search.waiting() > 0) return false;
      if (hole.spared > 0 && hooks_.stays && hooks_.stays(number, search.expanded)) {
        hole.spared = 0;
      } else {
        parts_.push_back({number, std::move(search.expanded)});
      }
      --left;
      return true;
    });
    return left == hole.spared;
  }

  const SplitHooks& hooks_;
  std::vector<Search> searches_;
  UnionFind met_{0};
  boost::unordered_flat_map<Vertex, std::uint32_t> owners_;
  std::vector<Hole> holes_;
  std::vector<std::size_t> open_;  // holes with searches that need to finish
  std::uint64_t pass_ = 0;
  std::vector<DetachedPart> parts_;
};

}  // namespace

std::vector<DetachedPart> find_detached_parts(std::span<const std::vector<Vertex>> rims,
                                              const Adjacency& adjacency, const SplitHooks& hooks) {
  return Splitter(rims, hooks).run(adjacency);
}

}  // namespace nearjoin::index
