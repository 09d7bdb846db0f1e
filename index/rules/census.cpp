#include "index/rules/census.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/cancellation.h"
#include "index/rules/clause_index.h"
#include "index/rules/condition_keys.h"
#include "index/rules/value.h"
#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/keyed/sample.h"

namespace nearjoin::index::rules {
namespace {

// Predicted nanoseconds.
constexpr double kPassTime = 150;  // for a row to take part in a pass at all
constexpr double kProbeTime = 50;
constexpr double kEntryTime = 1.2;
constexpr double kCandidateTime = 120;

constexpr std::size_t kMostRows = 1024;
constexpr double kMostKeys = 1 << 20;                        // of the sample, for one condition
constexpr std::size_t kMostPairBits = std::size_t{1} << 26;  // over all clauses

}  // namespace

Census::Census(const Planning& planning, std::map<std::size_t, nlohmann::json> plans)
    : planning_(planning), rule_(*planning.settings.rule.rule), plans_(std::move(plans)) {
  const auto& sample = planning.profile<keyed::Sample>();
  std::size_t count = std::min(sample.trial_size(planning.values), kMostRows);
  while (count * count * rule_.clauses.size() > kMostPairBits) count -= count / 4;
  for (std::size_t i = 0; i < count; ++i) rows_.push_back(sample[i]);
  words_ = (count + 63) / 64;
}

bool Census::is_spent() const { return words_read_ > 1e6 + 200 * planning_.values; }

void Census::add(PairSet& pairs, std::size_t query, std::size_t other) const {
  pairs[query * words_ + other / 64] |= std::uint64_t{1} << other % 64;
}

keyed::MakeKeyGenerator Census::keys_of_clause(std::size_t clause) {
  const auto& [path, settings, part, blank_matches, say] = rule_.clauses[clause];
  if (!plans_.contains(clause)) {
    Values sample;
    for (const std::string_view value : planning_.sample.views()) {
      if (!part_of(value, part).empty()) sample.push_back(part_of(value, part));
    }
    auto plan = plan_keys(settings, {Use::stored, static_cast<std::uint64_t>(planning_.values), sample});
    if (!plan) return nullptr;
    plans_.emplace(clause, std::move(*plan));
  }
  return keys_of(settings, plans_.at(clause));
}

void Census::try_keys(Condition condition, Facts& facts) {
  const keyed::MakeKeyGenerator of_clause = condition.is_blank ? nullptr : keys_of_clause(condition.clause);
  if (!condition.is_blank && !of_clause) return;
  ConditionKeys keys(rule_, condition, of_clause);
  facts.has_keys = true;
  facts.has_few_keys = keys.are_few();
  facts.has_one_key = keys.is_single();
  facts.meets.resize(rows_.size() * words_);
  const auto count = static_cast<double>(rows_.size());
  for (const std::string_view row : rows_) {
    facts.stored += keys.count_stored(row) / count;
    facts.probed += keys.count_probed(row) / count;
  }
  // So many keys cost more than their meetings can.
  if ((facts.stored + facts.probed) * count > kMostKeys) return;

  std::vector<std::pair<std::uint32_t, std::uint32_t>> entries;  // a key and a row
  std::vector<keyed::StoredKey> stored;
  for (std::uint32_t row = 0; row < rows_.size(); ++row) {
    keys.stored(rows_[row], stored);
    for (const keyed::StoredKey& key : stored) entries.emplace_back(key.key, row);
  }
  std::ranges::sort(entries);
  double meetings = 0;
  std::vector<std::uint32_t> probed;
  for (std::uint32_t row = 0; row < rows_.size(); ++row) {
    stop_if_cancelled();
    keys.probed(rows_[row], probed);
    for (const std::uint32_t key : probed) {
      for (auto at = std::ranges::lower_bound(entries, std::pair(key, 0U));
           at != entries.end() && at->first == key; ++at) {
        if (at->second == row) continue;
        add(facts.meets, row, at->second);
        ++meetings;
      }
    }
  }
  facts.meetings = std::max(meetings / (share_in_all({&facts.meets}) * count * count), 1.0);
}

void Census::try_sketches(std::size_t clause, Facts& facts) const {
  const auto& [path, settings, part, blank_matches, say] = rule_.clauses[clause];
  const std::unique_ptr<keyed::Verifier> verifier = verifier_of(settings);
  std::vector<keyed::Sketch> sketches;
  sketches.reserve(rows_.size());
  for (const std::string_view row : rows_)
    sketches.push_back(part_of(row, part).empty() ? keyed::Sketch{} : verifier->sketch(part_of(row, part)));
  facts.passes.resize(rows_.size() * words_);
  for (std::size_t query = 0; query < sketches.size(); ++query) {
    const auto [size, signature] = sketches[query];
    if (size == 0) continue;
    const auto [least, most] = verifier->partners(size, settings.threshold);
    for (std::size_t other = 0; other < query; ++other) {
      const keyed::Sketch& sketch = sketches[other];
      if (sketch.size < std::max(least, 1U) || sketch.size > most) continue;
      const std::uint32_t flips = std::popcount(signature ^ sketch.signature);
      if (flips > verifier->most_flips(size, sketch.size, settings.threshold)) continue;
      add(facts.passes, query, other);
      add(facts.passes, other, query);  // NOLINT(readability-suspicious-call-argument): the other way round
    }
  }
}

const Census::Facts& Census::facts_of(Condition condition) {
  const auto [found, is_new] = facts_.try_emplace(condition);
  if (is_new) {
    stop_if_cancelled();
    try_keys(condition, found->second);
    if (!condition.is_blank) try_sketches(condition.clause, found->second);
  }
  return found->second;
}

// Pairs that the sample does not show count as half of one.
double Census::share_in_all(std::vector<const PairSet*> sets) {
  if (sets.empty()) return 1;
  std::ranges::sort(sets);
  const auto [found, is_new] = shares_.try_emplace(sets);
  if (is_new) {
    double pairs = 0.5;
    for (std::size_t at = 0; at < sets[0]->size(); ++at) {
      std::uint64_t word = ~std::uint64_t{0};
      for (const PairSet* set : sets) word &= (*set)[at];
      if (word != 0) pairs += std::popcount(word);
    }
    words_read_ += static_cast<double>(sets[0]->size());
    found->second = pairs / static_cast<double>(rows_.size() * rows_.size());
  }
  return found->second;
}

Estimate Census::estimate(const Pass& pass) {
  double stored = 1;
  double probed = pass.keyed.empty() ? 0 : 1;
  double meetings = 1;
  std::vector<const PairSet*> sets;
  for (const Condition condition : pass.keyed) {
    const Facts& facts = facts_of(condition);
    stored *= facts.stored;
    probed *= facts.probed;
    meetings *= facts.meetings;
    sets.push_back(&facts.meets);
  }
  const double meeting = share_in_all(sets);
  if (pass.sketched) sets.push_back(&facts_of({*pass.sketched}).passes);
  const double values = planning_.values;
  const double entries = meeting * meetings * values;
  const double candidates = share_in_all(sets) * values / (planning_.use == Use::stored ? 1 : 2);
  return {{.map = stored + probed,
           .comparisons = entries * values,
           .reducers = std::min(stored * values, stored * stored / meeting)},
          kPassTime + stored * posting_time(planning_.use, keyed::kShape.width) + probed * kProbeTime +
              entries * kEntryTime + candidates * kCandidateTime,
          stored};
}

Pass Census::cheapest_pass(const std::vector<Condition>& conditions) {
  std::vector<Condition> always_keyed;
  std::vector<Condition> others;
  std::vector<std::optional<std::size_t>> sketches;
  for (const Condition condition : conditions) {
    (has_one_key(condition) ? always_keyed : others).push_back(condition);
    if (!has_one_key(condition) && !condition.is_blank) sketches.emplace_back(condition.clause);
  }
  if (sketches.empty() && !always_keyed.empty()) sketches.emplace_back(always_keyed.front().clause);
  if (sketches.empty()) sketches.emplace_back();

  Pass best;
  std::pair least(std::numeric_limits<double>::infinity(), true);
  for (unsigned subset = 0; subset < 1U << others.size(); ++subset) {
    Pass pass{conditions, always_keyed};
    for (std::size_t i = 0; i < others.size(); ++i) {
      if ((subset >> i & 1) != 0) pass.keyed.push_back(others[i]);
    }
    // The keys multiply, so one long row must not have many for two conditions.
    const auto has_keys = [this](Condition condition) { return facts_of(condition).has_keys; };
    const auto has_many = [this](Condition condition) { return !facts_of(condition).has_few_keys; };
    if (!std::ranges::all_of(pass.keyed, has_keys) || std::ranges::count_if(pass.keyed, has_many) > 1)
      continue;
    for (const std::optional<std::size_t> sketched : sketches) {
      pass.sketched = sketched;
      // Where the sample shows no difference, a sketch rules out most if its clause gives no keys.
      const bool is_keyed = sketched && std::ranges::count(pass.keyed, Condition{*sketched}) > 0;
      if (const std::pair time(estimate(pass).nanoseconds, is_keyed); time < least) {
        best = pass;
        least = time;
      }
    }
  }
  return best;
}

}  // namespace nearjoin::index::rules
