#pragma once

#include <span>

#include "index/rules/rule.h"
#include "index/rules/scorecard.h"
#include "index/schemes/keyed/verifier.h"

namespace nearjoin::index::rules {

// Scores a pair of values by a rule's scorecard. For one thread.
class Scorer {
 public:
  using Parts = std::span<const std::string_view>;

  // The rule and the two lists of parts must outlive the scorer. Call set_query() when the first has changed.
  Scorer(const Rule& rule, Parts query, Parts other);

  void set_query() { ++queries_; }

  // Gives nothing for a blank, and kAnyDistance past the item's last point.
  std::optional<Distance> distance(std::size_t item);
  std::int64_t weight(std::size_t item);

  // By how much the pair passes its highest bar, which is negative if it fails. It may stop early, and give
  // any such number, once it is sure to be below `least`. Equal rows that pass get kEqual.
  std::int64_t margin(std::int64_t least);
  static constexpr std::int64_t kEqual = INT64_MAX;

 private:
  struct Meter {
    std::unique_ptr<keyed::Verifier> verifier;
    std::uint64_t query = 0;  // the number of the one that it has
  };

  Distance between(Meter& meter, const Settings& settings, std::size_t part, std::size_t other_part,
                   Distance limit);

  const Rule& rule_;
  const Scorecard& score_;
  Parts query_;
  Parts other_;
  std::vector<Meter> meters_;  // for each item, and then for each item's swapped part
  std::vector<std::int64_t> weights_;
  std::int64_t most_ = 0;
  std::uint64_t queries_ = 0;
};

// A scored pair's distance, to four decimals. It is a half at the bar, and above that if the pair fails.
Distance distance_of_margin(std::int64_t margin);

}  // namespace nearjoin::index::rules
