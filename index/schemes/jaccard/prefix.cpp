// prefix: with all tokens in one order, two sets that share k tokens have the first of those among all but
// the last k - 1 of each. Rare tokens come first: those that the plan does not list as common, by
// hash, and then the listed ones. The order is frozen with the plan, so it holds as records arrive.

#include <algorithm>
#include <array>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>

#include "index/kernels/jaccard.h"
#include "index/schemes/jaccard/schemes.h"
#include "index/schemes/keyed/sample.h"
#include "index/schemes/stored_numbers.h"

namespace nearjoin::index::jaccard {
namespace {

using keyed::Query;

constexpr std::size_t kMostCommonTokens = 1 << 13;

std::uint32_t key_of(TokenHash token) { return token.high >> 32; }

struct TokenOrder {
  std::vector<std::uint32_t> common_tokens;  // their keys, the most common last

  void save(nlohmann::json& object) const { object["common_tokens"] = common_tokens; }
  void load(const nlohmann::json& object) { read_wholes(object.at("common_tokens"), common_tokens); }
};

// A token's place among the common ones, from 1, or 0 if it is rare. A few rare tokens share a slot, and so a
// rank, with a common one: any order will do, as long as it is always the same.
class Ranks {
 public:
  explicit Ranks(std::span<const std::uint32_t> common) : slots_(std::bit_ceil(16 * common.size())) {
    for (std::size_t i = 0; i < common.size(); ++i) slots_[common[i] & (slots_.size() - 1)] = i + 1;
  }
  std::uint64_t of(std::uint32_t key) const { return slots_[key & (slots_.size() - 1)]; }

 private:
  std::vector<std::uint16_t> slots_;
};

class Prefix final : public keyed::KeyGenerator {
 public:
  Prefix(Distance threshold, bool self_join_only, std::shared_ptr<const Ranks> ranks)
      : threshold_(threshold),
        self_join_only_(self_join_only),
        ranks_(std::move(ranks)),
        verifier_(verifier()) {}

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
    return length(size, self_join_only_ ? size : verifier_->partners(size, threshold_).least, threshold_);
  }
  static std::uint32_t probed_length(const Query& query) {
    return length(query.size, query.partners.least, query.threshold);
  }

  template <typename Visit>
  void visit_prefix(std::string_view set, std::uint32_t wanted, Visit visit) {
    if (wanted <= 4) return visit_short_prefix<4>(set, wanted, visit);
    if (wanted <= 8) return visit_short_prefix<8>(set, wanted, visit);
    common_.clear();
    for (std::uint32_t i = 0; i < token_count(set) && wanted > 0; ++i) {
      const std::uint32_t key = key_of(token_at(set, i));
      if (const std::uint64_t rank = ranks_->of(key); rank != 0) {
        common_.push_back(rank << 32 | key);
      } else {
        visit(key);
        --wanted;
      }
    }
    std::partial_sort(common_.begin(), common_.begin() + wanted, common_.end());
    for (std::uint32_t i = 0; i < wanted; ++i) visit(static_cast<std::uint32_t>(common_[i]));
  }

  // Without a branch that depends on the tokens.
  template <std::size_t Most, typename Visit>
  void visit_short_prefix(std::string_view set, std::uint32_t wanted, Visit visit) const {
    std::array<std::uint64_t, Most> first{};
    first.fill(~std::uint64_t{0});
    for (std::uint32_t i = 0; i < token_count(set); ++i) {
      const std::uint32_t key = key_of(token_at(set, i));
      std::uint64_t later = ranks_->of(key) << 32 | key;
      for (std::uint64_t& place : first) {
        const std::uint64_t least = std::min(place, later);
        later += std::exchange(place, least) - least;
      }
    }
    for (std::uint32_t i = 0; i < wanted; ++i) visit(static_cast<std::uint32_t>(first[i]));
  }

  Distance threshold_;
  bool self_join_only_;
  std::shared_ptr<const Ranks> ranks_;
  std::unique_ptr<keyed::Verifier> verifier_;
  std::vector<std::uint64_t> common_;  // rank and key
};

keyed::MakeKeyGenerator generators(const Settings& settings, const TokenOrder& order, Use use) {
  const auto ranks = std::make_shared<Ranks>(order.common_tokens);
  return [threshold = settings.threshold, self_join_only = use != Use::stored, ranks] {
    return std::make_unique<Prefix>(threshold, self_join_only, ranks);
  };
}

// An order that was learned from the values of the trial would look better there than it is, so they are left
// out, as far as others remain. A small job learns from fewer, so that planning stays a small part of it.
TokenOrder choose(const Planning& planning) {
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
  TokenOrder planned;
  for (const auto& [count, key] : std::span(common).last(std::min(common.size(), kMostCommonTokens)))
    planned.common_tokens.push_back(key);
  return planned;
}

}  // namespace

SchemeFactory prefix() { return keyed::factory("prefix", choose, generators); }

}  // namespace nearjoin::index::jaccard
