#include "index/rules/judge.h"

#include <cmath>

#include "index/rules/clause_index.h"
#include "index/rules/value.h"

namespace nearjoin::index::rules {
namespace {

double as_number(Distance distance) {
  return static_cast<double>(distance.numerator) / static_cast<double>(distance.denominator);
}

double similarity_of(Distance distance, const Settings& clause) {
  if (distance.is_zero()) return 1;
  return 1 - as_number(distance) / (clause.has_similarity() ? 1 : 2 * as_number(clause.threshold));
}

}  // namespace

Judge::Judge(const Rule& rule)
    : rule_(rule), query_(rule.parts.size()), other_(rule.parts.size()), states_(rule.clauses.size()) {
  if (rule.score) scorer_.emplace(rule, query_, other_);
}

void Judge::set_query(std::string_view value) {
  split_value(value, query_);
  ++queries_;
  if (scorer_) scorer_->set_query();
}

void Judge::set_other(std::string_view value) {
  split_value(value, other_);
  ++pairs_;
  margin_.reset();
}

std::optional<Distance> Judge::within(std::size_t clause, Distance limit) {
  if (is_blank(clause)) return std::nullopt;
  const std::size_t part = rule_.clauses[clause].part;
  if (query_[part] == other_[part]) return Distance{};
  State& state = states_[clause];
  if (!state.verifier) state.verifier = verifier_of(rule_.clauses[clause].settings);
  if (std::exchange(state.query, queries_) != queries_) state.verifier->set_query(query_[part]);
  return state.verifier->distance(other_[part], limit);
}

bool Judge::is_near(std::size_t clause) {
  State& state = states_[clause];
  if (std::exchange(state.pair, pairs_) != pairs_)
    state.distance = within(clause, rule_.clauses[clause].settings.threshold);
  return state.distance.has_value();
}

std::optional<Distance> Judge::measure(std::size_t clause) { return within(clause, kAnyDistance); }

bool Judge::is_a_match() {
  const auto truth_of = [this](std::size_t clause) { return truth_if(holds(clause)); };
  if (Rule::evaluate(rule_.root, truth_of) != Truth::yes) return false;
  if (!scorer_) return true;
  if (const std::int64_t margin = scorer_->margin(-rule_.slack); margin >= -rule_.slack) margin_ = margin;
  return margin_.has_value();
}

Distance Judge::distance() {
  if (scorer_) return distance_of_margin(margin_ ? *margin_ : scorer_->margin(INT64_MIN));
  constexpr std::uint64_t kSteps = 10'000;
  double all = 0;
  double lacking = 0;
  for (std::size_t number = 0; number < rule_.clauses.size(); ++number) {
    const Rule::Clause& clause = rule_.clauses[number];
    if (clause.say == 0 || is_blank(number)) continue;
    all += clause.say;
    is_near(number);
    const std::optional<Distance> near = states_[number].distance;
    lacking += clause.say * (near ? 1 - similarity_of(*near, clause.settings) : 1);
  }
  return {all == 0 ? 0 : static_cast<std::uint64_t>(std::llround(kSteps * lacking / all)), kSteps};
}

}  // namespace nearjoin::index::rules
