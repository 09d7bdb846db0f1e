// Where two tables match one to one, a row's second best partner is a sure example of a near miss. Logistic
// regression learns to tell clear winners from their rivals, which also weighs fields that depend on each
// other.
//
// The bar comes from decoys. With the winners taken out, the rows are paired again. Those pairs are all
// false, and they score as the best partners of rows that have no match do.

#include <algorithm>
#include <numbers>
#include <numeric>

#include "index/matching/model.h"
#include "index/matching/regression.h"

namespace nearjoin::index::matching {
namespace {

constexpr std::size_t kFewestRows = 30;
constexpr std::uint32_t kRivalsOfARow = 4;
// A decoy is only a second best, so it counts as this many false matches.
constexpr double kCostOfADecoy = 2;

std::vector<double> knots_of(Kind kind) {
  switch (kind) {
    case Kind::word:
      return {0.6, 0.8, 0.92, 1};
    case Kind::text:
      return {0, 0.2, 0.4, 0.6, 0.8, 1};
    case Kind::prose:
      return {0, 0.1, 0.25, 0.5, 1};
    case Kind::number:
      return {0, 0.5, 0.8, 1};
    case Kind::unique:
      return {-1, 0};
    case Kind::date:
      return {-366, -31, -3, 0};
    default:
      return {0.3, 0.65, 0.85, 1};
  }
}

class Contest {
 public:
  Contest(const Evidence& evidence, std::vector<bool> are_sure)
      : evidence_(evidence),
        pairs_(std::span(evidence.sample.pairs).first(evidence.sample.neighbours)),
        are_sure_(std::move(are_sure)) {
    for (const Field& field : evidence.survey.fields) knots_.push_back(knots_of(field.kind));
  }

  std::optional<Model> learn() {
    // The first ranking goes by the whole row, or else by the key.
    const Survey& survey = evidence_.survey;
    const std::size_t last = survey.fields.size() - 1;
    const std::size_t first_guide = survey.fields[last].columns.size() > 1 ? last : survey.key.value_or(0);
    std::vector<double> scores;
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) {
      const Reading reading = evidence_.readings[first_guide][pair];
      scores.push_back(reading.is_blank() ? 0 : reading.closeness);
    }
    std::optional<Model> model;
    rank(scores);
    for (int round = 0; round < 2; ++round) {
      if (!(model = fit(bar()))) return std::nullopt;
      rank(model->margins(evidence_));
    }
    model->bars[0].needed += bar();
    return model;
  }

 private:
  void rank(std::vector<double> scores) {
    scores_ = std::move(scores);
    order_.resize(pairs_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(), [&](std::uint32_t pair) { return scores_[pair]; });
  }

  // Pairs the rows greedily, from the pairs that are not yet used. Returns the scores, best first.
  std::vector<double> pair_off(std::vector<bool>& is_used) const {
    std::vector<bool> is_taken(evidence_.survey.rows.size());
    std::vector<double> scores;
    for (const std::uint32_t pair : order_) {
      const auto [a, b] = pairs_[pair];
      if (is_used[pair] || is_taken[a] || is_taken[b]) continue;
      is_used[pair] = is_taken[a] = is_taken[b] = true;
      scores.push_back(scores_[pair]);
    }
    return scores;
  }

  double bar() const {
    std::vector<bool> is_used(pairs_.size());
    const std::vector<double> winners = pair_off(is_used);
    for (std::size_t pair = 0; pair < pairs_.size(); ++pair) is_used[pair] = is_used[pair] || are_sure_[pair];
    const std::vector<double> decoys = pair_off(is_used);
    if (decoys.empty()) return winners.back();

    // Winners that score like the lower half of the decoys tell which share of the rows has no match.
    const auto count_down_to = [](const std::vector<double>& scores, double least) {
      return static_cast<double>(std::ranges::upper_bound(scores, least, std::greater()) - scores.begin());
    };
    const Survey& survey = evidence_.survey;
    const double rows = static_cast<double>(std::min(survey.in_first, survey.rows.size() - survey.in_first)) /
                        evidence_.sample.unit;
    const double median = decoys[decoys.size() / 2];
    const double unmatched = std::min(
        (rows - count_down_to(winners, median) + 1) / (rows - count_down_to(decoys, median) + 1), 1.0);

    double best_gain = 0;
    double bar = winners.front() + 1;
    for (std::size_t taken = 1; taken <= winners.size(); ++taken) {
      const double score = winners[taken - 1];
      const double gain =
          static_cast<double>(taken) - (1 + kCostOfADecoy) * unmatched * count_down_to(decoys, score);
      if (gain <= best_gain) continue;
      best_gain = gain;
      // It lies halfway to whatever comes next.
      const auto decoy = std::ranges::upper_bound(decoys, score, std::greater());
      const double next = std::max(taken < winners.size() ? winners[taken] : score - 2,
                                   decoy != decoys.end() ? *decoy : score - 2);
      bar = (score + next) / 2;
    }
    return bar;
  }

  // For each field, minus one if it is filled, and how far it has come between each two knots.
  std::vector<double> features_of(std::size_t pair) const {
    std::vector<double> features;
    for (std::size_t field = 0; field < knots_.size(); ++field) {
      const Reading reading = evidence_.readings[field][pair];
      const std::vector<double>& knots = knots_[field];
      features.push_back(reading.is_blank() ? 0 : -1);
      for (std::size_t i = 1; i < knots.size(); ++i) {
        features.push_back(
            reading.is_blank()
                ? 0
                : std::clamp((reading.closeness - knots[i - 1]) / (knots[i] - knots[i - 1]), 0.0, 1.0));
      }
    }
    features.push_back(1);
    return features;
  }

  // The winners are each other's best, pass the bar, and are not among the quarter with the closest rivals.
  std::vector<std::uint32_t> clear_winners(double bar) const {
    std::vector<std::uint32_t> seen(evidence_.survey.rows.size());
    std::vector<double> rival(seen.size(), -1000);
    std::vector<std::uint32_t> winners;
    for (const std::uint32_t pair : order_) {
      const auto [a, b] = pairs_[pair];
      if (seen[a] == 0 && seen[b] == 0 && scores_[pair] >= bar) winners.push_back(pair);
      for (const std::uint32_t row : {a, b}) {
        if (++seen[row] == 2) rival[row] = scores_[pair];
      }
    }
    std::ranges::stable_sort(winners, std::greater(), [&](std::uint32_t pair) {
      return scores_[pair] - std::max(rival[pairs_[pair].a], rival[pairs_[pair].b]);
    });
    winners.resize(winners.size() - winners.size() / 4);
    return winners;
  }

  std::optional<Model> fit(double bar) const {
    constexpr std::size_t kFewestWinners = 10;
    constexpr std::size_t kMostWinners = 3000;
    const std::vector<std::uint32_t> winners = clear_winners(bar);
    if (winners.size() < kFewestWinners) return std::nullopt;
    Regression regression(features_of(0).size());
    auto term = regression.terms.begin();
    for (const std::vector<double>& knots : knots_)
      term = std::fill_n(term + 1, knots.size() - 1, Regression::Term{.prior = 0.3});
    *term = {.stiffness = 1e-3, .least = -INFINITY};

    std::vector<std::uint32_t> rivals_left(evidence_.survey.rows.size());
    std::vector<bool> has_won(pairs_.size());
    for (std::size_t i = 0; i < winners.size(); i += winners.size() / kMostWinners + 1) {
      has_won[winners[i]] = true;
      rivals_left[pairs_[winners[i]].a] = rivals_left[pairs_[winners[i]].b] = kRivalsOfARow;
    }
    for (const std::uint32_t pair : order_) {
      const auto [a, b] = pairs_[pair];
      if (!has_won[pair] && rivals_left[a] + rivals_left[b] == 0) continue;
      if (has_won[pair] || !are_sure_[pair]) regression.add(features_of(pair), has_won[pair]);
      for (const std::uint32_t row : {a, b})
        rivals_left[row] -= !has_won[pair] && rivals_left[row] > 0 ? 1 : 0;
    }

    const std::vector<double> coefficients = regression.fit();
    auto next = coefficients.begin();
    Model model;
    for (const std::vector<double>& knots : knots_) {
      std::vector<Curve::Point>& points = model.curves.emplace_back().points;
      for (const double knot : knots) {
        const double bits = *next++ / std::numbers::ln2;
        points.push_back({knot, points.empty() ? -bits : points.back().weight + bits});
      }
    }
    model.bars.push_back({~FieldSet{0}, -*next / std::numbers::ln2});
    return model;
  }

  const Evidence& evidence_;
  std::span<const NodePair> pairs_;
  std::vector<bool> are_sure_;
  std::vector<std::vector<double>> knots_;  // by field
  std::vector<double> scores_;
  std::vector<std::uint32_t> order_;  // of the pairs, best first
};

}  // namespace

std::optional<Model> learn_from_rivals(const Evidence& evidence, const Model& mixture) {
  constexpr double kSureMargin = 5;
  const Survey& survey = evidence.survey;
  if (std::min(survey.in_first, survey.rows.size() - survey.in_first) < kFewestRows ||
      evidence.sample.neighbours == 0)
    return std::nullopt;
  // A table may well hold duplicates of its own.
  std::vector<bool> are_sure;
  for (const double margin : mixture.margins(evidence)) are_sure.push_back(margin > kSureMargin);
  return Contest(evidence, std::move(are_sure)).learn();
}

}  // namespace nearjoin::index::matching
