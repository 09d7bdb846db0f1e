#include "index/matching/model.h"

#include <algorithm>

#include "base/parallel.h"
#include "index/matching/regression.h"

namespace nearjoin::index::matching {

double Curve::weight_of(Reading reading) const {
  if (reading.is_blank()) return 0;
  const auto above = std::ranges::lower_bound(points, reading.closeness, {}, &Point::closeness);
  double weight = above == points.end() ? points.back().weight : above->weight;
  if (above != points.begin() && above != points.end()) {
    const Point& below = *(above - 1);
    weight = std::lerp(below.weight, weight,
                       (reading.closeness - below.closeness) / (above->closeness - below.closeness));
  }
  return usual_weight ? std::min(weight, *usual_weight + reading.rarity) : weight;
}

std::vector<double> Model::margins(const Evidence& evidence) const {
  std::vector<double> all(evidence.size(), INFINITY);
  for_each_slice(all.size(), [&](std::size_t begin, std::size_t end) {
    std::vector<double> weights(curves.size());
    for (std::size_t pair = begin; pair < end; ++pair) {
      for (std::size_t field = 0; field < curves.size(); ++field)
        weights[field] = curves[field].weight_of(evidence.readings[field][pair]);
      for (const Bar& bar : bars) {
        double sum = 0;
        for (std::size_t field = 0; field < curves.size(); ++field)
          sum += has(bar.fields, field) ? weights[field] : 0;
        all[pair] = std::min(all[pair], sum - bar.needed);
      }
    }
  });
  return all;
}

// A few answers say much about the bar, and little about each field.
void tune(Model& model, const Evidence& evidence, const std::vector<bool>& are_same) {
  constexpr double kOddsForABit = 0.5;  // less than log(2), since learnt weights are too sure of themselves
  constexpr double kMostBits = 15;      // that one answer is taken to be off by
  constexpr double kBitsPastAnswers = 2.5;
  const std::size_t fields = model.curves.size();
  Regression regression(fields + 1);
  for (std::size_t field = 0; field < fields; ++field)
    regression.terms[field] = {.stiffness = 50, .least = -0.9};
  regression.terms[fields] = {.stiffness = 1.0 / 25, .least = -INFINITY};

  const std::vector<double> margins = model.margins(evidence);
  std::vector<double> features(fields + 1, kOddsForABit);
  std::vector<double> mean_weights(fields);
  for (std::size_t label = 0, pair = evidence.size() - are_same.size(); label < are_same.size();
       ++label, ++pair) {
    for (std::size_t field = 0; field < fields; ++field) {
      const double weight =
          std::clamp(model.curves[field].weight_of(evidence.readings[field][pair]), -kMostBits, kMostBits);
      features[field] = kOddsForABit * weight;
      mean_weights[field] += weight / static_cast<double>(are_same.size());
    }
    regression.add(features, are_same[label],
                   kOddsForABit * std::clamp(margins[pair], -kMostBits, kMostBits));
  }
  std::vector<double> changes = regression.fit();

  // Answers that all lean one way do not tell how far the bar is off. So it moves only a little past them.
  double move = changes[fields];
  for (std::size_t field = 0; field < fields; ++field) move += changes[field] * mean_weights[field];
  const auto [lowest, highest] = std::ranges::minmax(std::span(margins).last(are_same.size()));
  const double room = kBitsPastAnswers + std::max(move > 0 ? -lowest : highest, 0.0);
  for (double& change : changes) change *= room / std::max(std::abs(move), room);

  for (std::size_t field = 0; field < fields; ++field) {
    Curve& curve = model.curves[field];
    for (Curve::Point& point : curve.points) point.weight *= 1 + changes[field];
    if (curve.usual_weight) *curve.usual_weight *= 1 + changes[field];
  }
  for (Model::Bar& bar : model.bars) bar.needed -= changes[fields];
}

}  // namespace nearjoin::index::matching
