// prefix: with all tokens in one order, two sets that share k tokens have the first of those among all but
// the last k - 1 of each. The plan lists the common tokens, which come last. So the order is frozen with the
// plan, and holds as records arrive.

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "index/schemes/jaccard/prefix_sweep.h"
#include "index/schemes/jaccard/schemes.h"
#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/keyed/sample.h"
#include "index/schemes/stored_numbers.h"

namespace nearjoin::index::jaccard {
namespace {

using keyed::Query;

constexpr std::size_t kMostCommonTokens = 1 << 13;

struct CommonTokens {
  std::vector<std::uint32_t> keys;  // the most common last

  void save(nlohmann::json& object) const { object["common_tokens"] = keys; }
  void load(const nlohmann::json& object) { read_wholes(object.at("common_tokens"), keys); }
};

class Prefix final : public keyed::KeyGenerator {
 public:
  Prefix(TokenOrder order, Distance threshold, Use use)
      : order_(std::move(order)), threshold_(threshold), self_join_only_(use != Use::stored) {}

  // The detail is how far into the set the token lies, in 256ths, rounded down.
  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    const std::uint32_t size = token_count(value);
    keys_.resize(stored_length(size));
    order_.list_prefix(value, keys_);
    for (std::uint32_t place = 0; place < keys_.size(); ++place)
      out.push_back({keys_[place], static_cast<std::uint8_t>(place * 256 / size)});
  }
  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    const std::uint32_t length = probed_length(query);
    out.resize(out.size() + length);
    order_.list_prefix(query.value, std::span(out).last(length));
  }
  double count_stored(std::uint32_t size) const override { return stored_length(size); }
  double count_probed(const Query& query) const override { return probed_length(query); }

  bool admits(const Query& query, std::uint32_t size, std::uint8_t detail) const override {
    return (detail * size + 255) / 256 + least_overlap(query.size, size, query.threshold) <= size;
  }

 private:
  std::uint32_t stored_length(std::uint32_t size) const {
    return prefix_length(size, self_join_only_ ? size : verifier_->partners(size, threshold_).least,
                         threshold_);
  }
  static std::uint32_t probed_length(const Query& query) {
    return prefix_length(query.size, query.partners.least, query.threshold);
  }

  TokenOrder order_;
  Distance threshold_;
  bool self_join_only_;
  std::unique_ptr<keyed::Verifier> verifier_ = verifier();
  std::vector<std::uint32_t> keys_;
};

// The sweep is the scheme's and not the generator's. The planner takes a generator's sweep to need hardly any
// verifying, whereas this one verifies as much as a lookup does.
class PrefixScheme final : public keyed::KeyedScheme {
 public:
  PrefixScheme(const Settings& settings, const TokenOrder& order, Use use)
      : KeyedScheme(keyed::Parts::of(settings, use,
                                     [order, threshold = settings.threshold, use] {
                                       return std::make_unique<Prefix>(order, threshold, use);
                                     })),
        order_(order) {}

  std::uint32_t swept_ranks() const override { return kMaxValueSize + 1; }
  std::unique_ptr<Sweep> sweep_of(ValueSpan values, Stretch posted) const override {
    return sweep_by_prefixes(order_, parts_of(0).planned, values, posted);
  }

 private:
  TokenOrder order_;
};

// An order that was learned from the values of the trial would look better there than it is, so they are left
// out, as far as others remain. A small job learns from fewer, so that planning stays a small part of it.
CommonTokens choose(const Planning& planning) {
  const auto& sample = planning.profile<keyed::Sample>();
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> counts;  // by key
  const std::size_t first = std::min(sample.trial_size(planning.values), sample.size() / 3);
  const std::size_t end =
      std::min(sample.size(), first + 256 + static_cast<std::size_t>(planning.values / 16));
  for (std::size_t i = first; i < end; ++i) {
    for (std::uint32_t at = 0; at < token_count(sample[i]); ++at) ++counts[key_of(token_at(sample[i], at))];
  }
  std::vector<std::pair<std::uint32_t, std::uint32_t>> common;
  for (const auto& [key, count] : counts) {
    if (count > 1) common.emplace_back(count, key);
  }
  std::sort(common.begin(), common.end());
  CommonTokens planned;
  for (const auto& [count, key] : std::span(common).last(std::min(common.size(), kMostCommonTokens)))
    planned.keys.push_back(key);
  return planned;
}

Estimate estimate(const Planning& planning, const CommonTokens& common) {
  Prefix generator(TokenOrder(common.keys), planning.settings.threshold, planning.use);
  return keyed::estimate_keys(planning, &generator);
}

std::unique_ptr<Scheme> make(const Settings& settings, const CommonTokens& common, Use use) {
  return std::make_unique<PrefixScheme>(settings, TokenOrder(common.keys), use);
}

}  // namespace

SchemeFactory prefix() { return scheme_factory("prefix", choose, estimate, make); }

}  // namespace nearjoin::index::jaccard
