#pragma once

#include <map>

#include "index/rules/passes.h"

namespace nearjoin::index::rules {

// Predicts what passes cost, from what their conditions do on all the pairs of a sample. It keeps a bit for
// each condition and pair, so it also sees how columns depend on each other.
class Census {
 public:
  // A clause that has one of the `plans` keeps it, and any other is planned when it is first needed.
  Census(const Planning& planning, std::map<std::size_t, nlohmann::json> plans);

  Estimate estimate(const Pass& pass);
  // Chooses which of the conditions give the keys, and which the sketch.
  Pass cheapest_pass(const std::vector<Condition>& conditions);
  // Any number of such conditions can key a pass, since they do not multiply a row's keys.
  bool has_one_key(Condition condition) { return facts_of(condition).has_one_key; }

  // Whether planning has taken its share of the time of the work that is planned.
  bool is_spent() const;
  const std::map<std::size_t, nlohmann::json>& plans() const { return plans_; }

 private:
  using PairSet = std::vector<std::uint64_t>;  // a row of bits for each query

  struct Facts {
    bool has_keys = false;
    bool has_few_keys = false;
    bool has_one_key = false;
    double stored = 0;  // keys, for the average row
    double probed = 0;
    double meetings = 1;  // for a pair that meets at all
    PairSet meets;        // at a key
    PairSet passes;       // by its sketches
  };

  const Facts& facts_of(Condition condition);
  keyed::MakeKeyGenerator keys_of_clause(std::size_t clause);
  void try_keys(Condition condition, Facts& facts);
  void try_sketches(std::size_t clause, Facts& facts) const;
  void add(PairSet& pairs, std::size_t query, std::size_t other) const;
  double share_in_all(std::vector<const PairSet*> sets);

  const Planning& planning_;
  const Rule& rule_;
  std::map<std::size_t, nlohmann::json> plans_;
  std::vector<std::string_view> rows_;
  std::size_t words_;  // in a row of a PairSet
  std::map<Condition, Facts> facts_;
  std::map<std::vector<const PairSet*>, double> shares_;
  double words_read_ = 0;
};

}  // namespace nearjoin::index::rules
