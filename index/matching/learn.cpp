#include "index/matching/learn.h"

#include <unordered_map>

#include "base/cancellation.h"
#include "index/matching/clauses.h"
#include "index/matching/gate.h"
#include "index/matching/row_parser.h"
#include "index/metrics/weighted.h"
#include "index/rules/clause_index.h"
#include "index/rules/condition_keys.h"
#include "index/rules/judge.h"

namespace nearjoin::index::matching {
namespace {

float closeness_of(std::optional<Distance> distance, const Settings& clause) {
  constexpr double kFar = 1e6;
  if (!distance) return NAN;
  const double number = static_cast<double>(distance->numerator) / static_cast<double>(distance->denominator);
  return static_cast<float>(clause.has_similarity() ? 1 - std::min(number, 1.0) : -std::min(number, kFar));
}

// Measures pairs by the draft rule, with the very code that will apply the learnt one.
class Meter {
 public:
  Meter(const Sheet& sheet, const Survey& survey, const Clauses& clauses)
      : survey_(survey),
        clauses_(clauses),
        settings_(settings_of_rule(clauses.draft())),
        parser_(sheet, settings_) {}

  // Adds the readings of the pairs that have none yet.
  void read(Evidence& evidence) {
    evidence.readings.resize(survey_.fields.size());
    for (const NodePair pair : std::span(evidence.sample.pairs).subspan(evidence.readings[0].size())) {
      const bool has_values = look_at(pair);
      for (std::size_t field = 0; field < survey_.fields.size(); ++field) {
        Reading& reading = evidence.readings[field].emplace_back();
        const Settings& clause = rule_.clauses[rule_.score->items[field].clause].settings;
        if (has_values) reading.closeness = closeness_of(judge_.scorer().distance(field), clause);
        if (const auto& rarities = clauses_.rarities(field))
          reading.rarity = std::min(rarities->of_row[pair.a], rarities->of_row[pair.b]);
      }
    }
  }

  std::vector<Condition> try_conditions(const Sample& sample) {
    std::vector<Condition> conditions;
    std::vector<std::optional<rules::ConditionKeys>> keys(clauses_.candidates().size());
    for (const Clauses::Candidate& candidate : clauses_.candidates()) {
      const std::size_t clause = conditions.size();
      const Settings& settings = rule_.clauses[clause].settings;
      // The other metrics have sketches, which spare them reading most of what they meet.
      if (settings.metric == &kCosine)
        keys[clause].emplace(
            rule_, rules::Condition{clause},
            rules::keys_of(settings, *rules::plan_keys(settings, {Use::stored, 1, Values{}})));
      conditions.push_back({candidate.fields, candidate.keys, candidate.keys > 1,
                            PairSet(sample.pairs.size()), PairSet(sample.pairs.size())});
    }
    for (std::size_t pair = 0; pair < sample.pairs.size(); ++pair) {
      if (!look_at(sample.pairs[pair])) continue;
      for (std::size_t clause = 0; clause < conditions.size(); ++clause) {
        const bool meets =
            keys[clause] ? share_a_key(*keys[clause], sample.pairs[pair]) : judge_.holds(clause);
        if (meets) conditions[clause].meets.add(pair);
        if (meets && judge_.holds(clause)) conditions[clause].holds.add(pair);
      }
    }
    return conditions;
  }

 private:
  const std::string& value_of(std::uint32_t row) {
    const auto [found, is_new] = values_.try_emplace(row);
    if (is_new) found->second = parser_.parse(survey_.rows[row]);
    return found->second;
  }

  bool look_at(NodePair pair) {
    stop_if_cancelled();
    const std::string& query = value_of(pair.a);
    const std::string& other = value_of(pair.b);
    if (query.empty() || other.empty()) return false;
    if (std::exchange(query_, &query) != &query) judge_.set_query(query);
    judge_.set_other(other);
    return true;
  }

  bool share_a_key(rules::ConditionKeys& keys, NodePair pair) {
    keys.probed(value_of(pair.a), ours_);
    keys.probed(value_of(pair.b), theirs_);
    std::ranges::sort(ours_);
    return std::ranges::any_of(theirs_,
                               [&](std::uint32_t key) { return std::ranges::binary_search(ours_, key); });
  }

  const Survey& survey_;
  const Clauses& clauses_;
  const Settings settings_;
  const Rule& rule_ = *settings_.rule.rule;
  RowParser parser_;
  rules::Judge judge_{rule_};
  std::unordered_map<std::uint32_t, std::string> values_;  // by row of the survey
  const std::string* query_ = nullptr;
  std::vector<std::uint32_t> ours_;
  std::vector<std::uint32_t> theirs_;
};

// Amounts, dates or one code do not tell a slip from another thing.
bool can_tell_slips(const Survey& survey) {
  const auto is_a_quantity = [](const Field& field) {
    return field.kind == Kind::number || field.kind == Kind::date;
  };
  if (survey.fields.size() == 1) return survey.fields[0].has_words();
  return !std::ranges::all_of(survey.fields, is_a_quantity);
}

// Leaves out the bars that stop no pair of the sample that the others would let pass.
void drop_idle_bars(Model& model, const Evidence& evidence) {
  const auto count_passing = [&](const Model& tried, const Evidence& among) {
    return std::ranges::count_if(tried.margins(among), [](double margin) { return margin >= 0; });
  };
  Evidence passing{evidence.survey, {}, std::vector<std::vector<Reading>>(model.curves.size())};
  const std::vector<double> margins = Model{model.curves, {model.bars[0]}}.margins(evidence);
  for (std::size_t pair = 0; pair < margins.size(); ++pair) {
    if (margins[pair] < 0) continue;
    passing.sample.pairs.push_back(evidence.sample.pairs[pair]);
    for (std::size_t field = 0; field < model.curves.size(); ++field)
      passing.readings[field].push_back(evidence.readings[field][pair]);
  }
  const auto wanted = count_passing(model, passing);
  for (auto bar = std::ssize(model.bars) - 1; bar > 0; --bar) {
    stop_if_cancelled();
    Model fewer = model;
    fewer.bars.erase(fewer.bars.begin() + bar);
    if (count_passing(fewer, passing) == wanted) model = std::move(fewer);
  }
}

}  // namespace

Learnt learn_rule(const Sheet& sheet, const Lesson& lesson) {
  const Survey survey = survey_of(sheet, lesson.fields);
  const Clauses clauses(sheet, survey);
  Evidence evidence{survey, sample_pairs(survey)};
  for (std::size_t field = 0; field < survey.fields.size(); ++field) {
    const auto& rarities = clauses.rarities(field);
    evidence.rarity_of_others.push_back(rarities ? std::optional(rarities->of_others) : std::nullopt);
  }
  Meter meter(sheet, survey, clauses);
  meter.read(evidence);

  Model model = learn_from_mixture(evidence);
  if (survey.has_two_tables() && lesson.is_one_to_one)
    model = learn_from_rivals(evidence, model).value_or(model);
  if (!can_tell_slips(survey)) {
    model.bars = {{~FieldSet{0}, 1}};
    for (const Curve& curve : model.curves) model.bars[0].needed += std::max(curve.points.back().weight, 0.0);
  }
  drop_idle_bars(model, evidence);

  if (!lesson.labels.empty()) {
    std::vector<bool> are_same;
    for (const Label& label : lesson.labels) {
      evidence.sample.pairs.push_back({survey.place_of_row[label.a], survey.place_of_row[label.b]});
      evidence.sample.weights.push_back(0);
      are_same.push_back(label.is_same);
    }
    meter.read(evidence);
    tune(model, evidence, are_same);
  }
  const auto gate = choose_gate(evidence, meter.try_conditions(evidence.sample), model.margins(evidence));
  return {clauses.rule(model, gate), survey.left_out};
}

}  // namespace nearjoin::index::matching
