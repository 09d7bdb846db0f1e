#include "index/schemes/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "index/coding.h"
#include "index/error.h"
#include "index/schemes/hamming/recipes.h"
#include "index/schemes/keyed/recipes.h"

namespace nearjoin {
namespace {

// Work that the naive scheme finishes in this time is not worth planning.
constexpr double kTrivialNanoseconds = 200'000;

// Hours of work, or more entries for one record than a commit can hold.
constexpr double kHopelessKeys = 4e9;
constexpr double kHopelessComparisons = 1e13;
constexpr double kHopelessStoredKeys = 1e6;

struct Choice {
  Plan plan;
  Estimate estimate;
};

const Recipe& recipe_of(const Settings& settings, Algorithm algorithm) {
  const auto recipes = recipes_for(settings.metric);
  const auto found = std::ranges::find(recipes, algorithm, &Recipe::algorithm);
  if (found == recipes.end()) throw_damaged();
  return **found;
}

Choice try_recipe(const Recipe& recipe, const Planning& planning) {
  Choice choice{recipe.plan(planning)};
  choice.plan.algorithm = recipe.algorithm;
  choice.estimate = recipe.estimate(planning, choice.plan);
  choice.estimate.cost.algorithm = recipe.algorithm;
  choice.estimate.cost.communication = choice.estimate.cost.map * planning.values;
  return choice;
}

Choice fastest(const Planning& planning) {
  const auto recipes = recipes_for(planning.settings.metric);
  Choice best = try_recipe(*recipes.front(), planning);
  if (best.estimate.nanoseconds * planning.values < kTrivialNanoseconds) return best;
  for (const Recipe* recipe : recipes.subspan(1)) {
    Choice choice = try_recipe(*recipe, planning);
    if (choice.estimate.nanoseconds < best.estimate.nanoseconds) best = std::move(choice);
  }
  return best;
}

Choice choose(const Planning& planning) {
  const Settings& settings = planning.settings;
  if (settings.algorithm == Algorithm::automatic) return fastest(planning);
  return try_recipe(recipe_of(settings, settings.algorithm), planning);
}

bool dominates(const Cost& a, const Cost& b) {
  return a.map <= b.map && a.comparisons <= b.comparisons && (a.map < b.map || a.comparisons < b.comparisons);
}

}  // namespace

std::span<const Recipe* const> recipes_for(Metric metric) {
  static constexpr std::array kHamming{&hamming::kNaive,     &hamming::kBall1,   &hamming::kBall2,
                                       &hamming::kSplitting, &hamming::kAnchors, &hamming::kMultiIndex};
  static constexpr std::array kEdits{&keyed::kNaive, &edit::kSplitting, &edit::kSubsequence,
                                     &edit::kBall1,  &edit::kBall2,     &edit::kAnchors};
  static constexpr std::array kJaccard{&keyed::kNaive, &jaccard::kPrefix, &jaccard::kSplitting};
  static constexpr std::array kNone{&keyed::kNaive};  // whose index stays empty
  switch (metric) {
    case Metric::hamming:
    case Metric::simhash:
      return kHamming;
    case Metric::levenshtein:
    case Metric::osa:
    case Metric::indel:
      return kEdits;
    case Metric::jaccard:
      return kJaccard;
    case Metric::none:
      break;
  }
  return kNone;
}

double occupied_keys(double keys, double entries) { return keys * -std::expm1(-entries / keys); }

std::unique_ptr<Scheme> make_scheme(const Settings& settings, const Plan& plan) {
  return recipe_of(settings, plan.algorithm).make(settings, plan);
}

Plan choose_plan(const Settings& settings, const Workload& workload) {
  return choose({settings, workload}).plan;
}

void refuse_if_hopeless(const Settings& settings, const Workload& workload) {
  // A join leaves a single value alone, but an index stores it.
  if (settings.algorithm == Algorithm::automatic || workload.values < (workload.use == Use::stored ? 1U : 2U))
    return;
  const Planning planning(settings, workload);
  const Estimate forced = choose(planning).estimate;
  const bool outgrows_a_commit = workload.use == Use::stored && forced.entries > kHopelessStoredKeys;
  if (forced.cost.communication < kHopelessKeys && forced.cost.comparisons < kHopelessComparisons &&
      !outgrows_a_commit) {
    return;
  }
  const Estimate best = fastest(planning).estimate;
  if (best.nanoseconds * 2 > forced.nanoseconds) return;
  throw Error(ErrorCode::too_costly,
              fmt::format("{} cannot finish: joining {} values with it is predicted to take {:.3g} keys and "
                          "{:.3g} comparisons; "
                          "leave algorithm at auto, which would use {}, for {:.3g} and {:.3g}",
                          name_of(settings.algorithm), workload.values, forced.cost.communication,
                          std::round(forced.cost.comparisons), name_of(best.cost.algorithm),
                          best.cost.communication, std::round(best.cost.comparisons)));
}

bool is_worth_rebuilding(const Settings& settings, const Workload& workload, const Plan& current,
                         const Plan& candidate) {
  const Planning planning(settings, workload);
  const auto time_of = [&](const Plan& plan) {
    return recipe_of(settings, plan.algorithm).estimate(planning, plan).nanoseconds;
  };
  return time_of(candidate) * 1.25 < time_of(current);
}

Forecast forecast(const Settings& settings, const Workload& workload) {
  const Planning planning(settings, workload);
  Forecast predicted{choose(planning).plan.algorithm};
  for (const Recipe* recipe : recipes_for(settings.metric))
    predicted.costs.push_back(try_recipe(*recipe, planning).estimate.cost);
  for (Cost& cost : predicted.costs) {
    cost.skyline = std::none_of(predicted.costs.begin(), predicted.costs.end(),
                                [&](const Cost& other) { return dominates(other, cost); });
  }
  return predicted;
}

}  // namespace nearjoin
