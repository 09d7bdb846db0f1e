#pragma once

#include <compare>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "index/rules/rule.h"
#include "index/schemes/keyed/key_generator.h"

// A rule is indexed in passes. Each pass finds the pairs that meet all of a few conditions, such as "the
// surnames are near and the dates are near", and has a table of its own. The planner chooses the passes so
// that every pair that meets the rule meets one of them, and the first that it meets owns it.
namespace nearjoin::index::rules {

// Says of a pair that a clause is near, or else that it is blank.
struct Condition {
  std::size_t clause = 0;
  bool is_blank = false;

  auto operator<=>(const Condition&) const = default;
};

struct Pass {
  std::vector<Condition> conditions;
  // A row's keys are all the combinations of a key for each of these. Without any, the pass scans.
  std::vector<Condition> keyed;
  // The near clause whose sketch the entries hold.
  std::optional<std::size_t> sketched;
};

struct Passes {
  std::vector<Pass> passes;
  std::map<std::size_t, nlohmann::json> clause_plans;  // of those that are keyed as near

  // What the planner predicted, and for how many values. It is not stored.
  Estimate predicted;
  double predicted_for = -1;

  void save(nlohmann::json& object) const;
  void load(const nlohmann::json& object);
};

Passes choose_passes(const Planning& planning);
Estimate estimate_passes(const Planning& planning, const Passes& passes);
std::unique_ptr<Scheme> make_pass_scheme(const Settings& settings, const Passes& passes, Use use);

// Gives a pair's distance if it meets the rule. With passes, the pair must also be owned by the last of them.
std::unique_ptr<keyed::Verifier> make_verifier(std::shared_ptr<const Rule> rule,
                                               std::span<const Pass> passes = {});

}  // namespace nearjoin::index::rules
