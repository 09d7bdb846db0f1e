// Chooses the passes of a rule. A *cut* is a set of conditions without any of which the rule cannot hold: one
// clause of an `all`, each of an `any`, or so many of an `at_least` that the others cannot reach its sum. A
// pass for each condition of a cut therefore finds every match.
//
// Where such a pass is dear, as for a country that most rows share, the planner goes on. It takes the
// condition as met, and those of the earlier passes as unmet, cuts the rule again, and tries a pass for each
// pair of conditions in the place of the one. So the passes are the leaves of a decision tree over all pairs
// of rows. The alternatives of an `any` at the top each get a tree of their own.

#include <algorithm>
#include <numeric>

#include "base/cancellation.h"
#include "index/rules/census.h"

namespace nearjoin::index::rules {
namespace {

constexpr std::size_t kMostConditions = 4;  // of a pass that selects; and of any, with several keys each
constexpr std::size_t kMostPasses = 64;     // that take the place of one
constexpr double kFewMeetings = 16;         // for a row, in a pass that selects

class Planner {
 public:
  explicit Planner(const Planning& planning)
      : rule_(*planning.settings.rule.rule), values_(planning.values), census_(planning, {}) {}

  Passes plan() {
    Passes planned;
    add_passes_for(rule_.root, planned.passes);
    // A rule that can never hold still needs a table.
    if (planned.passes.empty()) planned.passes.push_back(census_.cheapest_pass({{0}}));
    for (const Pass& pass : planned.passes) {
      for (const auto [clause, is_blank] : pass.keyed) {
        if (!is_blank) planned.clause_plans[clause] = census_.plans().at(clause);
      }
    }
    return planned;
  }

  Census& census() { return census_; }

 private:
  struct Cover {
    std::vector<Pass> passes;
    double time = 0;
  };

  struct Cut {
    std::vector<std::pair<double, Condition>> conditions;  // each with the time of its pass
    double time = 0;
  };

  void add_passes_for(const Rule::Node& node, std::vector<Pass>& passes) {
    if (node.is_any()) {
      for (const Rule::Node& child : node.children) add_passes_for(child, passes);
      return;
    }
    goal_ = &node;
    std::ranges::move(cover().passes, std::back_inserter(passes));
  }

  // Covers the pairs that meet the goal and `met_`, and none of `unmet_`.
  Cover cover() {
    stop_if_cancelled();
    if (truth_of(*goal_) == Truth::no) return {};
    const Pass own = census_.cheapest_pass(met_);
    const Estimate estimate = census_.estimate(own);
    Cover whole{{own}, estimate.nanoseconds};
    if (!met_.empty() && (!may_grow(estimate) || census_.is_spent())) return whole;
    std::optional<Cut> cut = cut_of(*goal_);
    if (!cut) return whole;

    std::ranges::sort(cut->conditions);
    const std::size_t unmet_before = unmet_.size();
    // A condition that costs nothing is taken, for later rows may have a common value that the sample lacks.
    const auto is_better = [&](const Cover& parts) {
      return parts.time <= whole.time && (met_.empty() || parts.passes.size() <= kMostPasses);
    };
    Cover parts;
    for (auto next = cut->conditions.begin(); next != cut->conditions.end() && is_better(parts); ++next) {
      met_.push_back(next->second);
      const Cover part = cover();
      met_.pop_back();
      unmet_.push_back(next->second);
      parts.passes.insert(parts.passes.end(), part.passes.begin(), part.passes.end());
      parts.time += part.time;
    }
    unmet_.resize(unmet_before);
    return is_better(parts) ? parts : whole;
  }

  // Whether the pass for `met_` may get another condition. It takes many columns of a few values each to
  // select.
  bool may_grow(const Estimate& estimate) {
    if (met_.size() < kMostConditions) return true;
    const std::size_t with_several_keys =
        std::ranges::count_if(met_, [&](Condition condition) { return !census_.has_one_key(condition); });
    return with_several_keys < kMostConditions && estimate.cost.comparisons > kFewMeetings * values_;
  }

  // Those that can make the clause hold, and are not known to be unmet.
  std::vector<Condition> open_conditions(std::size_t clause) const {
    std::vector<Condition> open{{clause}};
    if (rule_.clauses[clause].blank_matches) open.push_back({clause, /*is_blank=*/true});
    std::erase_if(open, [&](Condition condition) { return std::ranges::count(unmet_, condition) > 0; });
    return open;
  }

  Truth truth_of(const Rule::Node& node) const {
    return Rule::evaluate(node, [&](std::size_t clause) {
      if (std::ranges::count(met_, clause, &Condition::clause) > 0) return Truth::yes;
      return open_conditions(clause).empty() ? Truth::no : Truth::maybe;
    });
  }

  // Finds a cheap set of conditions without which the node cannot hold. Returns nothing if there is none.
  std::optional<Cut> cut_of(const Rule::Node& node) {
    const Truth truth = truth_of(node);
    if (truth != Truth::maybe) return truth == Truth::no ? std::optional(Cut{}) : std::nullopt;
    if (!node.children.empty()) return cut_of_group(node);
    Cut cut;
    for (const Condition condition : open_conditions(node.clause)) {
      std::vector<Condition> conditions = met_;
      conditions.push_back(condition);
      const double time = census_.estimate(census_.cheapest_pass(conditions)).nanoseconds;
      cut.conditions.emplace_back(time, condition);
      cut.time += time;
    }
    return cut;
  }

  // Takes children by their time for the weight that they take away, and then spares those that it can.
  std::optional<Cut> cut_of_group(const Rule::Node& node) {
    std::int64_t excess = 1 - node.needed;
    std::vector<std::pair<Cut, std::int64_t>> offers;  // each with its weight
    for (const Rule::Node& child : node.children) {
      const Truth truth = truth_of(child);
      if (truth == Truth::yes || (truth == Truth::maybe && child.weight > 0)) excess += child.weight;
      if (truth != Truth::maybe || child.weight <= 0) continue;
      if (std::optional<Cut> cut = cut_of(child)) offers.emplace_back(std::move(*cut), child.weight);
    }
    auto taken = offers.begin();
    for (; excess > 0; excess -= taken++->second) {
      if (taken == offers.end()) return std::nullopt;
      std::iter_swap(taken, std::ranges::min_element(taken, offers.end(), {}, [&](const auto& offer) {
                       return offer.first.time / static_cast<double>(std::min(offer.second, excess));
                     }));
    }
    offers.erase(taken, offers.end());
    std::ranges::sort(offers, std::greater(), [](const auto& offer) { return offer.first.time; });
    Cut all;
    for (const auto& [cut, weight] : offers) {
      if (excess + weight <= 0) {
        excess += weight;
        continue;
      }
      all.conditions.insert(all.conditions.end(), cut.conditions.begin(), cut.conditions.end());
      all.time += cut.time;
    }
    return all;
  }

  const Rule& rule_;
  double values_;
  Census census_;
  const Rule::Node* goal_ = nullptr;
  std::vector<Condition> met_;
  std::vector<Condition> unmet_;
};

Estimate total_of(const Passes& planned, Census& census) {
  Estimate total;
  for (const Pass& pass : planned.passes) {
    const Estimate own = census.estimate(pass);
    total.cost.map += own.cost.map;
    total.cost.comparisons += own.cost.comparisons;
    total.cost.reducers += own.cost.reducers;
    total.nanoseconds += own.nanoseconds;
    total.entries += own.entries;
  }
  return total;
}

}  // namespace

Passes choose_passes(const Planning& planning) {
  Planner planner(planning);
  Passes planned = planner.plan();
  planned.predicted = total_of(planned, planner.census());
  planned.predicted_for = planning.values;
  return planned;
}

Estimate estimate_passes(const Planning& planning, const Passes& passes) {
  if (passes.predicted_for == planning.values) return passes.predicted;
  Census census(planning, passes.clause_plans);
  return total_of(passes, census);
}

}  // namespace nearjoin::index::rules
