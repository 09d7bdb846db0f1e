// prefix: with all tokens in one order, two sets that share k tokens have the first of those among all but
// the last k - 1 of each. Rare tokens come first: those that the plan does not list as common, by
// fingerprint, and then the listed ones. The order is frozen with the plan, so it holds as records arrive.

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "index/metrics/jaccard.h"
#include "index/schemes/keyed/recipes.h"
#include "index/schemes/keyed/sample.h"

namespace nearjoin::jaccard {
namespace {

using keyed::Query;

constexpr std::size_t kMostCommonTokens = 1 << 13;

// By a token's key.
using Numbers = boost::unordered_flat_map<std::uint32_t, std::uint32_t>;

std::uint32_t key_of(Fingerprint token) { return token.high >> 32; }

class Prefix final : public keyed::Keyer {
 public:
  Prefix(Distance threshold, bool self_join_only, std::shared_ptr<const Numbers> ranks)
      : threshold_(threshold),
        self_join_only_(self_join_only),
        ranks_(std::move(ranks)),
        measure_(keyed::make_measure(Metric::jaccard)) {}

  // The detail is how far into the set the token lies, in 256ths, rounded down.
  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    const std::uint32_t size = token_count(value);
    std::uint32_t position = 0;
    visit_prefix(value, stored_length(size), [&](std::uint32_t key) {
      out.push_back({key, static_cast<std::uint8_t>(position++ * 256 / size)});
    });
  }
  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    visit_prefix(query.value, probed_length(query), [&](std::uint32_t key) { out.push_back(key); });
  }
  double count_stored(std::uint32_t size) const override { return stored_length(size); }
  double count_probed(const Query& query) const override { return probed_length(query); }

  bool admits(const Query& query, std::uint32_t size, std::uint8_t detail) const override {
    return (detail * size + 255) / 256 + least_overlap(query.size, size, query.threshold) <= size;
  }

 private:
  static std::uint32_t length(std::uint32_t size, std::uint32_t smallest_partner, Distance threshold) {
    return size - std::clamp(least_overlap(size, smallest_partner, threshold), 1U, size) + 1;
  }
  std::uint32_t stored_length(std::uint32_t size) const {
    return length(size, self_join_only_ ? size : measure_->partners(size, threshold_).least, threshold_);
  }
  static std::uint32_t probed_length(const Query& query) {
    return length(query.size, query.partners.least, query.threshold);
  }

  template <typename Visit>
  void visit_prefix(std::string_view set, std::uint32_t wanted, Visit visit) {
    common_.clear();
    for (std::uint32_t i = 0; i < token_count(set) && wanted > 0; ++i) {
      const std::uint32_t key = key_of(token_at(set, i));
      if (const auto found = ranks_->find(key); found != ranks_->end()) {
        common_.push_back(std::uint64_t{found->second} << 32 | key);
      } else {
        visit(key);
        --wanted;
      }
    }
    std::partial_sort(common_.begin(), common_.begin() + wanted, common_.end());
    for (std::uint32_t i = 0; i < wanted; ++i) visit(static_cast<std::uint32_t>(common_[i]));
  }

  Distance threshold_;
  bool self_join_only_;
  std::shared_ptr<const Numbers> ranks_;
  std::unique_ptr<keyed::Measure> measure_;
  std::vector<std::uint64_t> common_;  // rank and key
};

keyed::MakeKeyer keyers(const Settings& settings, const Plan& plan) {
  auto ranks = std::make_shared<Numbers>(plan.common_tokens.size());
  for (const std::uint32_t key : plan.common_tokens) ranks->emplace(key, ranks->size());
  return [threshold = settings.threshold, self_join_only = plan.self_join_only, ranks] {
    return std::make_unique<Prefix>(threshold, self_join_only, ranks);
  };
}

// An order that was learned from the values of the trial would look better there than it is, so they are left
// out, as far as others remain.
Plan plan(const Planning& planning) {
  const auto& sample = planning.profile<keyed::Sample>();
  Numbers counts;
  for (std::size_t i = std::min(sample.trial_size(planning.values), sample.size() / 3); i < sample.size();
       ++i) {
    for (std::uint32_t at = 0; at < token_count(sample[i]); ++at) ++counts[key_of(token_at(sample[i], at))];
  }
  std::vector<std::pair<std::uint32_t, std::uint32_t>> common;
  for (const auto& [key, count] : counts) {
    if (count > 1) common.emplace_back(count, key);
  }
  std::sort(common.begin(), common.end());
  Plan planned = keyed::plain_plan(planning);
  for (const auto& [count, key] : std::span(common).last(std::min(common.size(), kMostCommonTokens)))
    planned.common_tokens.push_back(key);
  return planned;
}

}  // namespace

const Recipe kPrefix = keyed::keyed_recipe<keyers>(Algorithm::prefix, plan);

}  // namespace nearjoin::jaccard
