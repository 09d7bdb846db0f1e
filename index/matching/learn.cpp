#include "index/matching/learn.h"

#include <deque>

#include "base/cancellation.h"
#include "base/parallel.h"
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
    const std::vector<NodePair>& pairs = evidence.sample.pairs;
    evidence.readings.resize(survey_.fields.size());
    const std::size_t first = evidence.readings[0].size();
    for (std::vector<Reading>& readings : evidence.readings) readings.resize(pairs.size());
    parse_rows_of(std::span(pairs).subspan(first));
    const auto read_some = [&](std::size_t begin, std::size_t end) {
      Viewer viewer{*this};
      for (std::size_t i = first + begin; i < first + end; ++i) {
        const bool has_values = viewer.look_at(pairs[i]);
        for (std::size_t field = 0; field < survey_.fields.size(); ++field) {
          Reading& reading = evidence.readings[field][i];
          const Settings& clause = rule_.clauses[rule_.score->items[field].clause].settings;
          if (has_values) reading.closeness = closeness_of(viewer.judge.scorer().distance(field), clause);
          if (const auto& rarities = clauses_.rarities(field))
            reading.rarity = std::min(rarities->of_row[pairs[i].a], rarities->of_row[pairs[i].b]);
        }
      }
    };
    for_each_slice(pairs.size() - first, read_some, kSlicesForAThread);
  }

  // The sample must have been read.
  std::vector<Condition> try_conditions(const Sample& sample) const {
    const std::size_t pairs = sample.pairs.size();
    std::vector<Condition> conditions;
    for (const Clauses::Candidate& candidate : clauses_.candidates())
      conditions.push_back(
          {candidate.fields, candidate.keys, candidate.keys > 1, PairSet(pairs), PairSet(pairs)});
    // No two threads may share a word of a set.
    const auto try_words = [&](std::size_t begin, std::size_t end) {
      Viewer viewer{*this};
      std::vector<std::optional<rules::ConditionKeys>> keys = keys_of_conditions();
      const std::size_t last = std::min(end * PairSet::kWordPairs, pairs);
      for (std::size_t pair = begin * PairSet::kWordPairs; pair < last; ++pair) {
        if (!viewer.look_at(sample.pairs[pair])) continue;
        for (std::size_t clause = 0; clause < conditions.size(); ++clause) {
          const bool meets = keys[clause] ? viewer.share_a_key(*keys[clause]) : viewer.judge.holds(clause);
          if (meets) conditions[clause].meets.add(pair);
          if (meets && viewer.judge.holds(clause)) conditions[clause].holds.add(pair);
        }
      }
    };
    for_each_slice(PairSet::words_for(pairs), try_words, kSlicesForAThread);
    return conditions;
  }

 private:
  static constexpr unsigned kSlicesForAThread = 8;

  // One thread's view of one pair after another.
  struct Viewer {
    // Returns false if a row has no value.
    bool look_at(NodePair pair) {
      stop_if_cancelled();
      if (meter.values_[pair.a].empty() || meter.values_[pair.b].empty()) return false;
      if (query.data() != meter.values_[pair.a].data()) judge.set_query(query = meter.values_[pair.a]);
      judge.set_other(other = meter.values_[pair.b]);
      return true;
    }

    bool share_a_key(rules::ConditionKeys& keys) {
      keys.probed(query, ours);
      keys.probed(other, theirs);
      std::ranges::sort(ours);
      return std::ranges::any_of(theirs,
                                 [&](std::uint32_t key) { return std::ranges::binary_search(ours, key); });
    }

    const Meter& meter;
    rules::Judge judge{meter.rule_};
    std::string_view query;
    std::string_view other;
    std::vector<std::uint32_t> ours;
    std::vector<std::uint32_t> theirs;
  };

  void parse_rows_of(std::span<const NodePair> pairs) {
    std::vector<std::uint32_t> places;  // in the survey
    for (const NodePair pair : pairs) places.insert(places.end(), {pair.a, pair.b});
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    std::vector<std::uint32_t> rows(places.size());
    std::ranges::transform(places, rows.begin(), [&](std::uint32_t place) { return survey_.rows[place]; });
    const RowValues& parsed = parsed_.emplace_back(parser_.parse_all(rows));
    for (std::size_t i = 0; i < places.size(); ++i) values_[places[i]] = parsed[i];
  }

  // Only cosine has any. The other metrics have sketches, which spare them reading most of what they meet.
  std::vector<std::optional<rules::ConditionKeys>> keys_of_conditions() const {
    std::vector<std::optional<rules::ConditionKeys>> keys(clauses_.candidates().size());
    for (std::size_t clause = 0; clause < keys.size(); ++clause) {
      const Settings& settings = rule_.clauses[clause].settings;
      if (settings.metric != &kCosine) continue;
      keys[clause].emplace(rule_, rules::Condition{clause},
                           rules::keys_of(settings, *rules::plan_keys(settings, {Use::stored, 1, Values{}})));
    }
    return keys;
  }

  const Survey& survey_;
  const Clauses& clauses_;
  const Settings settings_;
  const Rule& rule_ = *settings_.rule.rule;
  RowParser parser_;
  std::deque<RowValues> parsed_;
  std::vector<std::string_view> values_{survey_.rows.size()};  // of the survey's rows that are in a pair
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
  Evidence evidence{survey};
  std::optional<Clauses> clauses;
  run_beside([&] { evidence.sample = sample_pairs(survey); }, [&] { clauses.emplace(sheet, survey); });
  for (std::size_t field = 0; field < survey.fields.size(); ++field) {
    const auto& rarities = clauses->rarities(field);
    evidence.rarity_of_others.push_back(rarities ? std::optional(rarities->of_others) : std::nullopt);
  }
  Meter meter(sheet, survey, *clauses);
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
  return {clauses->rule(model, gate), survey.left_out};
}

}  // namespace nearjoin::index::matching
