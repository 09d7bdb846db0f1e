// A greedy set cover: of the conjunctions of up to three conditions, take the one that lets most further
// matches pass for its time, while that pays.

#include "index/matching/gate.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/cancellation.h"

namespace nearjoin::index::matching {
namespace {

// Predicted nanoseconds.
constexpr double kPassTime = 200;  // for each row
constexpr double kKeyTime = 150;
constexpr double kMeetingTime = 150;
constexpr double kScoreTime = 600;

constexpr double kNearMiss = -3;  // a margin
constexpr std::size_t kMostMatches = 4096;
constexpr std::size_t kMostOffers = 5000;  // of two or three conditions
constexpr std::size_t kMostPasses = 24;

std::size_t count_both(const PairSet& one, const PairSet& other) {
  std::size_t count = 0;
  for (std::size_t at = 0; at < one.words().size(); ++at)
    count += std::popcount(one.words()[at] & other.words()[at]);
  return count;
}

struct Offer {
  std::vector<std::size_t> conditions;
  PairSet matches;
  double pairs = 0;  // that are no matches
  double time = 0;
};

class GateChooser {
 public:
  GateChooser(const Evidence& evidence, std::span<const Condition> conditions,
              std::span<const double> margins)
      : sample_(evidence.sample),
        conditions_(conditions),
        rows_(static_cast<double>(evidence.survey.rows.size())) {
    // The matches are drawn by their weights, so that each of those kept counts the same.
    double all = 0;
    for (std::size_t pair = 0; pair < sample_.neighbours; ++pair)
      all += margins[pair] >= kNearMiss ? sample_.weights[pair] : 0;
    step_ = std::max(all / kMostMatches, sample_.unit);
    double due = step_ / 2;
    for (std::size_t pair = 0; pair < sample_.pairs.size(); ++pair) {
      const bool is_a_match = pair < sample_.neighbours && margins[pair] >= kNearMiss;
      weights_.push_back(is_a_match ? 0 : sample_.weights[pair]);
      for (due -= is_a_match ? sample_.weights[pair] : 0; due < 0; due += step_) matches_.push_back(pair);
    }
    for (std::size_t i = 0; i < conditions.size(); ++i)
      shares_.push_back(count_all({i}, &Condition::holds) / sample_.all_pairs);
  }

  std::vector<std::vector<std::size_t>> choose() {
    list_offers();
    PairSet missed(matches_.size());
    for (std::size_t i = 0; i < matches_.size(); ++i) missed.add(i);
    while (chosen_.size() < kMostPasses) {
      stop_if_cancelled();
      const auto worth = [&](const Offer& offer) {
        const double share =
            static_cast<double>(count_both(offer.matches, missed)) / static_cast<double>(matches_.size() + 1);
        const bool pays = spent_ + offer.time <= budget_ / 2 || offer.time <= 100 * share * budget_;
        return pays && spent_ + offer.time <= 40 * budget_ ? share / offer.time : 0;
      };
      const auto best = std::ranges::max_element(offers_, {}, worth);
      if (best == offers_.end() || worth(*best) == 0) break;
      for (std::size_t at = 0; at < missed.words().size(); ++at)
        missed.words()[at] &= ~best->matches.words()[at];
      take(*best);
    }
    add_spares();
    return chosen_;
  }

 private:
  double count_all(const std::vector<std::size_t>& members, PairSet Condition::* set) const {
    double sum = 0;
    for (std::size_t at = 0; at * 64 < weights_.size(); ++at) {
      std::uint64_t word = ~std::uint64_t{0};
      for (const std::size_t member : members) word &= (conditions_[member].*set).words()[at];
      for (; word != 0; word &= word - 1) sum += weights_[at * 64 + std::countr_zero(word)];
    }
    return sum;
  }

  // The sample cannot show rare conjunctions, which are at least as frequent as chance makes them.
  Offer offer_of(std::vector<std::size_t> members, PairSet matches) const {
    double by_chance = sample_.all_pairs;
    double keys = 1;
    for (const std::size_t member : members) {
      by_chance *= shares_[member];
      keys *= conditions_[member].keys;
    }
    const double pairs = std::max(count_all(members, &Condition::holds), by_chance);
    const double time =
        rows_ * (kPassTime + keys * kKeyTime) + pairs * kScoreTime +
        (count_all(members, &Condition::meets) + step_ * static_cast<double>(count_both(matches, matches))) *
            kMeetingTime;
    return {std::move(members), std::move(matches), pairs, time};
  }

  bool can_join(const Offer& offer, const Condition& next) const {
    return std::ranges::none_of(offer.conditions, [&](std::size_t member) {
      return (conditions_[member].fields & next.fields) != 0 ||
             (conditions_[member].has_many_keys && next.has_many_keys);
    });
  }

  void list_offers() {
    for (std::size_t i = 0; i < conditions_.size(); ++i) {
      PairSet matches(matches_.size());
      for (std::size_t match = 0; match < matches_.size(); ++match) {
        if (conditions_[i].holds.has(matches_[match])) matches.add(match);
      }
      offers_.push_back(offer_of({i}, std::move(matches)));
    }
    // Only what lets many pairs pass is worth narrowing.
    const auto is_wide = [&](const Offer& offer) { return offer.time > 3000 * rows_; };
    for (std::size_t from = 0; from < offers_.size() && offers_.size() < kMostOffers; ++from) {
      stop_if_cancelled();
      if (offers_[from].conditions.size() == 3 || !is_wide(offers_[from])) continue;
      for (std::size_t next = offers_[from].conditions.back() + 1; next < conditions_.size(); ++next) {
        if (!is_wide(offers_[next]) || !can_join(offers_[from], conditions_[next])) continue;
        PairSet matches = offers_[from].matches;
        for (std::size_t at = 0; at < matches.words().size(); ++at)
          matches.words()[at] &= offers_[next].matches.words()[at];
        std::vector<std::size_t> members = offers_[from].conditions;
        members.push_back(next);
        offers_.push_back(offer_of(std::move(members), std::move(matches)));
      }
    }
  }

  // As far as the sample shows, for two conditions on one field.
  bool implies(std::size_t narrow, std::size_t wide) const {
    const PairSet& holds = conditions_[narrow].holds;
    return narrow <= wide && conditions_[narrow].fields == conditions_[wide].fields &&
           count_both(holds, conditions_[wide].holds) == count_both(holds, holds);
  }

  // Passes that the new one covers go.
  void take(const Offer& offer) {
    const auto is_implied = [&](const std::vector<std::size_t>& narrower) {
      return std::ranges::all_of(offer.conditions, [&](std::size_t wide) {
        return std::ranges::any_of(narrower, [&](std::size_t narrow) { return implies(narrow, wide); });
      });
    };
    std::erase_if(chosen_, is_implied);
    chosen_.push_back(offer.conditions);
    spent_ += offer.time;
  }

  // Rows that come later may differ in ways that the sample has not shown. So fields that have no pass of
  // their own get one, as far as that costs little.
  void add_spares() {
    constexpr double kLargestShare = 0.01;
    const double budget = spent_ + budget_ / 2;
    const auto fields_of = [&](const std::vector<std::size_t>& members) {
      FieldSet fields = 0;
      for (const std::size_t member : members) fields |= conditions_[member].fields;
      return fields;
    };
    // The widest come first, since they cover the others.
    std::ranges::stable_sort(
        offers_, {}, [](const Offer& offer) { return std::pair(offer.conditions.size(), -offer.pairs); });
    for (const Offer& offer : offers_) {
      const FieldSet fields = fields_of(offer.conditions);
      const auto covers = [&](const std::vector<std::size_t>& members) {
        return (fields_of(members) & ~fields) == 0;
      };
      const bool is_cheap =
          offer.pairs <= kLargestShare * sample_.all_pairs + 100 && offer.time < (budget - spent_) / 3;
      if (is_cheap && chosen_.size() < kMostPasses / 2 && std::ranges::none_of(chosen_, covers)) take(offer);
    }
  }

  const Sample& sample_;
  std::span<const Condition> conditions_;
  double rows_;
  double budget_ = 3e8 + 4000 * rows_;  // the time that one percent of the matches is worth
  double step_ = 1;                     // how many matches each of those drawn stands for
  std::vector<double> weights_;         // by pair; 0 for a match, which must be scored in any case
  std::vector<std::size_t> matches_;    // pairs
  std::vector<double> shares_;          // by condition
  std::vector<Offer> offers_;
  std::vector<std::vector<std::size_t>> chosen_;
  double spent_ = 0;
};

}  // namespace

std::vector<std::vector<std::size_t>> choose_gate(const Evidence& evidence,
                                                  std::span<const Condition> conditions,
                                                  std::span<const double> margins) {
  return GateChooser(evidence, conditions, margins).choose();
}

}  // namespace nearjoin::index::matching
