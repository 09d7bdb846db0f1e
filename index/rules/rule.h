#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "index/model/settings.h"

namespace nearjoin::index {

struct Scorecard;

// Whether something holds, where not all of it may be known.
enum class Truth : std::uint8_t { no, maybe, yes };

// A rule decides whether two rows match, from clauses that each compare some of their fields by a metric.
// Immutable once it is read.
class Rule {
 public:
  static constexpr std::size_t kMostClauses = 256;
  static constexpr std::size_t kMostDepth = 8;
  static constexpr std::int64_t kUnitWeight = 1'000'000;  // weights are exact in millionths

  // One piece of a row's value: some fields, as a metric's parser reads them. Clauses that read the same
  // fields in the same way share a part.
  struct Part {
    std::vector<std::size_t> fields;  // to be joined with spaces
    std::size_t clause = 0;           // whose settings read them
    bool is_only_scored = false;      // if so, what its metric cannot read counts as blank
  };

  struct Clause {
    std::string path;  // such as any[1].all[0]
    Settings settings;
    std::size_t part = 0;
    bool blank_matches = false;
    double say = 1;  // in a pair's similarity; 0 if the clause counts against a match
  };

  // Either a clause, or a group that holds if the weights of its children that hold add up to `needed`. `all`
  // and `any` are groups whose children weigh the same.
  struct Node {
    std::size_t clause = 0;
    std::vector<Node> children;  // the quickest to judge come first
    std::int64_t needed = 0;
    std::int64_t weight = kUnitWeight;  // in its parent
    std::int64_t least = 0;             // that the children can add up to
    std::int64_t most = 0;

    // Whether it holds just if one of its children does.
    bool is_any() const {
      return needed > 0 &&
             std::ranges::all_of(children, [&](const Node& child) { return child.weight >= needed; });
    }
  };

  std::vector<std::string> fields;
  std::vector<Part> parts;
  std::vector<Clause> clauses;  // in the order in which they were written
  Node root;
  // With a score, a pair must meet the root, which is what the index serves, and then pass the score too.
  std::shared_ptr<const Scorecard> score;
  // By how much a pair may fall short of the score. It is 0 but for looking at the pairs that nearly match.
  std::int64_t slack = 0;

  // Tells whether a node holds, given truth_of(clause). It asks about no more clauses than it must.
  template <typename TruthOf>
  static Truth evaluate(const Node& node, const TruthOf& truth_of) {
    if (node.children.empty()) return truth_of(node.clause);
    std::int64_t least = node.least;
    std::int64_t most = node.most;
    for (const Node& child : node.children) {
      if (least >= node.needed || most < node.needed) break;
      const Truth truth = evaluate(child, truth_of);
      if (truth == Truth::maybe) continue;
      const std::int64_t gained = truth == Truth::yes ? child.weight : 0;
      least += gained - std::min<std::int64_t>(child.weight, 0);
      most += gained - std::max<std::int64_t>(child.weight, 0);
    }
    return least >= node.needed ? Truth::yes : most < node.needed ? Truth::no : Truth::maybe;
  }
};

constexpr Truth truth_if(bool holds) { return holds ? Truth::yes : Truth::no; }

// Throws bad_request, with the path of the clause and the cause.
RuleSetting read_rule(const nlohmann::json& json);

}  // namespace nearjoin::index
