#pragma once

#include "base/lists_by_key.h"
#include "base/query_context.h"
#include "index/graph/cohesion.h"
#include "index/matching/learn.h"
#include "index/matching/row_parser.h"
#include "index/rules/judge.h"

namespace nearjoin::index::matching {

struct RowPair {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  Distance distance;
};

// A sheet's rows, joined exactly by a rule. Rows with the same value are one *node*, so that copies cost
// nothing. The sheet, the settings and the labels must outlive it.
class Comparison {
 public:
  // With a score, it also finds the pairs that fall short by up to `slack` bits. Throws too_costly if its
  // work or its pairs do not fit the memory.
  Comparison(const Sheet& sheet, const Settings& settings, std::span<const Label> labels, double slack,
             std::uint64_t memory, const QueryContext& context);

  // Of the pairs that match.
  Distance furthest() const { return {1, settings_.rule.rule->score ? 2U : 1U}; }
  // Pairs of nodes, each as its first row, nearest first.
  std::vector<RowPair> pairs() const;
  // Of any two rows, whether they match or not.
  Distance distance(std::uint32_t a, std::uint32_t b);

  // For one table: gives each row the first row of its entity. Throws bad_value if the labels contradict each
  // other.
  std::vector<std::uint32_t> entities(Distance furthest, Cohesion cohesion) const;
  // Gives each row's distance from its nearest match in its entity; nothing for a row that is alone.
  std::vector<std::optional<Distance>> nearest_within(std::span<const std::uint32_t> entities) const;

  // For two tables: gives pairs of rows, in their order. Unless `many`, a row has only its best partner that
  // is still free.
  std::vector<RowPair> partners(Distance furthest, bool many);

 private:
  struct Edge {
    NodePair nodes;
    Distance distance;
  };

  std::vector<std::uint32_t> number_nodes();
  void join(double slack, std::uint64_t memory, const QueryContext& context);
  std::span<const Edge> edges_within(Distance furthest) const;
  [[noreturn]] void refuse_so_many() const;
  std::size_t count_nodes() const { return first_rows_.size(); }

  const Sheet& sheet_;
  const Settings& settings_;
  std::span<const Label> labels_;
  std::size_t most_pairs_;
  RowValues row_values_;
  std::vector<std::string_view> values_;   // by node
  std::vector<std::uint32_t> first_rows_;  // by node
  std::vector<std::uint32_t> node_of_;     // by row
  ListsByKey rows_of_;
  std::vector<Edge> edges_;  // nearest first
  rules::Judge judge_{*settings_.rule.rule};
};

}  // namespace nearjoin::index::matching
