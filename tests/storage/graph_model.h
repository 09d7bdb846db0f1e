#pragma once

#include <gtest/gtest.h>

#include "index/graph/traversals.h"
#include "storage/collection.h"
#include "storage/graph/queries.h"
#include "tests/support/plain_graph.h"
#include "tests/support/scenario.h"

namespace nearjoin::storage {

using IdPair = std::pair<std::string, std::string>;

inline Strings ends_of(const std::vector<IdPair>& links) {
  Strings ends;
  for (const auto& [a, b] : links) {
    ends.push_back(a);
    ends.push_back(b);
  }
  return ends;
}

// The links beside a Model's records. A vertex is a record's number.
class GraphModel {
 public:
  explicit GraphModel(Model& records) : records_(records) {}

  // Both return how many links changed.
  std::uint64_t link(const std::vector<IdPair>& links) {
    const std::size_t before = links_.size();
    for (const auto& [a, b] : links) {
      if (a == b) continue;
      for (const std::string& id : {a, b}) {
        if (!records_.find(id)) records_.add({id, "", ""});
      }
      links_.insert(std::minmax(a, b));
    }
    return links_.size() - before;
  }
  std::uint64_t unlink(const std::vector<IdPair>& links) {
    const std::size_t before = links_.size();
    for (const auto& [a, b] : links) links_.erase(std::minmax(a, b));
    return before - links_.size();
  }
  void drop_links_of(const std::string& id) {
    std::erase_if(links_, [&](const IdPair& link) { return link.first == id || link.second == id; });
  }
  const std::set<IdPair>& links() const { return links_; }

  PlainGraph graph() const {
    PlainGraph graph;
    std::map<std::string_view, index::Vertex> numbers;
    for (const std::size_t record : records_.records()) graph.add(numbers[records_[record].id] = record);
    records_.pairs({}, [&](std::string_view a, std::string_view b, index::Distance) {
      graph.connect(numbers[a], numbers[b]);
    });
    for (const auto& [a, b] : links_) graph.connect(numbers.at(a), numbers.at(b));
    return graph;
  }

  void check_links_and_groups(const Snapshot& snapshot) const {
    std::multiset<IdPair> exported;
    snapshot.links([&](auto a, auto b) { exported.emplace(std::min(a, b), std::max(a, b)); }, {});
    EXPECT_TRUE(std::ranges::equal(exported, links_));
    EXPECT_EQ(snapshot.link_count(), links_.size());

    std::vector<std::vector<std::string>> expected;
    std::set<index::Vertex> seen;
    const PlainGraph plain = graph();
    for (const auto& [vertex, list] : plain.lists) {
      if (list.empty() || seen.contains(vertex)) continue;
      expected.emplace_back();
      for (const auto [member, hops] : plain.hops_from(vertex)) {
        seen.insert(member);
        expected.back().push_back(records_[member].id);
      }
    }
    std::vector<std::vector<std::string>> groups;
    snapshot.groups([&](std::string_view id, std::uint64_t position, std::uint64_t /*size*/) {
      (position == 0 ? groups.emplace_back() : groups.back()).emplace_back(id);
    });
    EXPECT_EQ(groups, expected);
    EXPECT_EQ(snapshot.group_count(), expected.size());
  }

  // Asks every kind of query from some records. Returns how many read a partition.
  int check_queries(const Snapshot& snapshot, Dice& dice, int starts) const {
    PlainGraph plain = graph();
    const std::vector<std::size_t> live = records_.records();
    std::vector<std::pair<std::string, std::uint64_t>> found;
    int partitioned = 0;
    const auto expect = [&](const GraphAnswer& answer, const index::Traversal& traversal) {
      decltype(found) expected;
      for (std::size_t i = 0; i < traversal.vertices.size(); ++i)
        expected.emplace_back(records_[traversal.vertices[i]].id,
                              traversal.counts.empty() ? 0 : traversal.counts[i]);
      EXPECT_EQ(std::exchange(found, {}), expected);
      EXPECT_EQ(answer.total, expected.size());
      partitioned += answer.stats.partitions > 0 ? 1 : 0;
    };
    for (; starts > 0 && !live.empty(); --starts) {
      const std::size_t start = dice.pick(live);
      const std::size_t goal = dice.pick(live);
      const std::uint32_t hops = dice.pick({1, 2, 3, 50});
      const GraphQuery query{snapshot,
                             records_[start].id,
                             [&](std::string_view id, std::uint64_t count) { found.emplace_back(id, count); },
                             {}};
      expect(query.neighbours(hops), index::within_hops(plain, start, hops));
      expect(query.path_to(records_[goal].id), index::shortest_path(plain, start, goal));
      expect(query.walk(30, goal), index::random_walk(plain, start, 30, goal));
      expect(query.related(0.2, 200, goal), index::walk_with_restart(plain, start, 0.2, 200, goal));
    }
    return partitioned;
  }

 private:
  Model& records_;
  std::set<IdPair> links_;
};

}  // namespace nearjoin::storage
