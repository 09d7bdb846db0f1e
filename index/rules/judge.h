#pragma once

#include <optional>
#include <vector>

#include "index/rules/rule.h"
#include "index/rules/scorer.h"

namespace nearjoin::index::rules {

// Judges pairs of values by a rule, and measures each clause at most once for a pair. For one thread.
class Judge {
 public:
  // The rule must outlive the judge, and each value its use.
  explicit Judge(const Rule& rule);

  void set_query(std::string_view value);
  void set_other(std::string_view value);

  // A clause is blank if either side lacks its part, and near if both have it, within its threshold.
  bool is_blank(std::size_t clause) const {
    const std::size_t part = rule_.clauses[clause].part;
    return query_[part].empty() || other_[part].empty();
  }
  bool is_near(std::size_t clause);
  bool holds(std::size_t clause) {
    return is_blank(clause) ? rule_.clauses[clause].blank_matches : is_near(clause);
  }
  // Gives a clause's distance, also past its threshold; nothing if it is blank.
  std::optional<Distance> measure(std::size_t clause);

  bool is_a_match();
  // One minus the pair's similarity, which is the weighted mean over the clauses that are not blank, to four
  // decimals. One that does not hold counts as 0, and one with a radius falls from 1 to a half at that
  // radius. Under a score it is distance_of_margin().
  Distance distance();

  // The rule must have a score.
  Scorer& scorer() { return *scorer_; }

 private:
  struct State {
    std::unique_ptr<keyed::Verifier> verifier;  // made on first use
    std::uint64_t query = 0;                    // the number of the one that it has
    std::uint64_t pair = 0;                     // the number of the one that was measured
    std::optional<Distance> distance;           // if within the threshold
  };

  std::optional<Distance> within(std::size_t clause, Distance limit);

  const Rule& rule_;
  std::vector<std::string_view> query_;  // its parts
  std::vector<std::string_view> other_;
  std::vector<State> states_;  // for each clause
  std::optional<Scorer> scorer_;
  std::optional<std::int64_t> margin_;  // if it is known
  std::uint64_t queries_ = 0;
  std::uint64_t pairs_ = 0;
};

}  // namespace nearjoin::index::rules
