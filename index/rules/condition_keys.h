#pragma once

#include "index/rules/passes.h"

namespace nearjoin::index::rules {

// The keys of one condition: rows that meet it share one. It takes whole values of the rule. For one thread,
// but for the const methods.
class ConditionKeys {
 public:
  // A near condition needs the keys of its clause, and a blank one none. The rule must outlive this.
  ConditionKeys(const Rule& rule, Condition condition, const keyed::MakeKeyGenerator& of_clause);

  // Both replace what `out` holds.
  void stored(std::string_view value, std::vector<keyed::StoredKey>& out);
  void probed(std::string_view value, std::vector<std::uint32_t>& out);

  double count_stored(std::string_view value) const;
  double count_probed(std::string_view value) const;
  // Whether a row is stored under only a few keys, however long it is.
  bool are_few() const;
  // Whether a row has just one, as under `equal`.
  bool is_single() const;

  // Null for a blank condition.
  const keyed::KeyGenerator* generator() const { return generator_.get(); }
  // The query that the clause's own generator takes, for a value that has the clause's part.
  keyed::Query query_of(std::string_view value) const;

 private:
  bool stores_at_most(double keys) const;

  const Rule::Clause& clause_;
  std::unique_ptr<keyed::Verifier> verifier_;
  std::unique_ptr<keyed::KeyGenerator> generator_;
};

}  // namespace nearjoin::index::rules
