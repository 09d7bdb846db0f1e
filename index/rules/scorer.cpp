#include "index/rules/scorer.h"

#include "index/rules/clause_index.h"

namespace nearjoin::index::rules {

Scorer::Scorer(const Rule& rule, Parts query, Parts other)
    : rule_(rule),
      score_(*rule.score),
      query_(query),
      other_(other),
      meters_(2 * score_.items.size()),
      weights_(score_.items.size()) {
  for (const Scorecard::Item& item : score_.items) most_ += item.most;
}

Distance Scorer::between(Meter& meter, const Settings& settings, std::size_t part, std::size_t other_part,
                         Distance limit) {
  if (query_[part] == other_[other_part]) return {};
  if (!meter.verifier) meter.verifier = verifier_of(settings);
  if (std::exchange(meter.query, queries_) != queries_) meter.verifier->set_query(query_[part]);
  return meter.verifier->distance(other_[other_part], limit).value_or(kAnyDistance);
}

std::optional<Distance> Scorer::distance(std::size_t item) {
  const Rule::Clause& clause = rule_.clauses[score_.items[item].clause];
  const auto& [part, settings] = std::tie(clause.part, clause.settings);
  if (query_[part].empty() || other_[part].empty()) return std::nullopt;
  const Distance straight = between(meters_[item], settings, part, part, settings.threshold);
  const std::optional<std::size_t> swapped = score_.items[item].swapped_part;
  if (!swapped || straight.is_zero() || query_[*swapped].empty() || other_[*swapped].empty()) return straight;

  // Swapped fields are as near as the further of their two pairs.
  const Distance limit = std::min(straight, settings.threshold);
  const Distance there = between(meters_[item], settings, part, *swapped, limit);
  if (there >= straight) return straight;
  const Distance back = between(meters_[weights_.size() + item], settings, *swapped, part, limit);
  return std::min(straight, std::max(there, back));
}

std::int64_t Scorer::weight(std::size_t item) {
  const std::optional<Distance> found = distance(item);
  if (!found) return 0;
  const Scorecard::Item& scored = score_.items[item];
  std::int64_t earned = scored.weight_at(*found);
  if (earned <= scored.lowest_cap) return earned;
  const std::size_t part = rule_.clauses[scored.clause].part;
  for (const std::string_view value : {query_[part], other_[part]}) {
    if (const auto cap = scored.caps.find(value); cap != scored.caps.end())
      earned = std::min(earned, cap->second);
    if (query_[part] == other_[part]) break;
  }
  return earned;
}

std::int64_t Scorer::margin(std::int64_t least) {
  std::size_t filled = 0;
  const bool are_equal = std::ranges::all_of(score_.items, [&](const Scorecard::Item& item) {
    const std::size_t part = rule_.clauses[item.clause].part;
    filled += query_[part].empty() ? 0 : 1;
    return query_[part] == other_[part];
  });
  if (are_equal && filled >= score_.enough_equal) return kEqual;

  std::int64_t margin = most_ - score_.bars[0].needed;
  for (std::size_t item = 0; item < weights_.size() && margin >= least; ++item) {
    weights_[item] = weight(item);
    margin += weights_[item] - score_.items[item].most;
  }
  for (auto bar = score_.bars.begin() + 1; bar != score_.bars.end() && margin >= least; ++bar) {
    std::int64_t sum = 0;
    for (const std::size_t item : bar->items) sum += weights_[item];
    margin = std::min(margin, sum - bar->needed);
  }
  return are_equal && margin >= 0 ? kEqual : margin;
}

// Unlike a probability, this goes on telling pairs apart however far they lie from the bar.
Distance distance_of_margin(std::int64_t margin) {
  constexpr std::int64_t kHalf = 5000;
  constexpr std::int64_t kHalfWay = 8 * Rule::kUnitWeight;
  if (margin == Scorer::kEqual) return {0, 2 * kHalf};
  const std::int64_t steps = kHalf * margin / (std::abs(margin) + kHalfWay);
  return {static_cast<std::uint64_t>(kHalf - (margin < 0 ? std::min<std::int64_t>(steps, -1) : steps)),
          2 * kHalf};
}

}  // namespace nearjoin::index::rules
