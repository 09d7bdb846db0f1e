// overlap: with its code points in order of rarity, a string that may have x left over has the first j that
// it shares with a match among its first x + j. Each such choice of j is a key. A common prefix allows more
// to be left over, so pairs that have one get keys of their own: the prefix, and that much fewer of the rest.

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>

#include "base/cancellation.h"
#include "index/schemes/jaro/overlap_bound.h"
#include "index/schemes/jaro/schemes.h"
#include "index/schemes/keyed/sample.h"
#include "index/schemes/stored_numbers.h"
#include "index/text/unicode.h"

namespace nearjoin::index::jaro {
namespace {

using keyed::Query;
using keyed::Sizes;

constexpr std::uint32_t kLeastDepth = 2;
constexpr std::uint32_t kMostDepth = 6;
constexpr std::size_t kMostCommonPoints = 255;
constexpr std::size_t kSampledBytes = 256;  // of each value

// The lengths of common prefix that share their keys.
constexpr std::array<Sizes, 3> kTiers{{{0, 1}, {2, 3}, {4, kLongestWinklerPrefix}}};

struct Choices {
  std::uint32_t depth = kLeastDepth;         // the code points in a short string's key
  std::vector<std::uint32_t> common_points;  // the most common last

  void save(nlohmann::json& object) const {
    object["depth"] = depth;
    object["common_points"] = common_points;
  }
  void load(const nlohmann::json& object) {
    read_whole(object.at("depth"), depth);
    read_wholes(object.at("common_points"), common_points);
    if (depth < kLeastDepth || depth > kMostDepth) throw_damaged();
  }
};

double count_keys(std::uint32_t picks, std::uint32_t skips) {
  double ways = 1;
  for (std::uint32_t i = 1; i <= picks; ++i) ways = ways * (skips + i) / i;
  return ways;
}

// The size of the longest string that has a bearable number of keys, as do all the queries that look for it.
std::uint32_t longest_with(std::uint32_t picks, std::uint32_t depth, double slack) {
  constexpr double kLongestSorted = 1 << 16;
  constexpr double kProbesForAKey = 32;  // the queries that have the most are rare
  if (picks == 0) return kMaxValueSize;
  const auto size_with = [&](double keys) {
    std::uint32_t skips = 0;
    while (count_keys(picks, skips) <= keys) skips += 1 + skips / 16;
    return skips / slack;
  };
  const double keys = 1U << (2 * depth - 1);
  const double longest = std::min(size_with(keys), size_with(kProbesForAKey * keys) * (1 - slack));
  return static_cast<std::uint32_t>(std::clamp(longest, 0.0, kLongestSorted));
}

// The keys of one tier, for stored strings of some sizes.
struct Band {
  std::uint32_t tier;
  std::uint32_t picks;  // the code points that follow the prefix in a key
  Sizes sizes;

  std::uint32_t prefix() const { return kTiers[tier].least; }
};

// What the generators of a plan share.
class Layout {
 public:
  Layout(Distance threshold, const Choices& choices) {
    for (std::uint32_t tier = 0; tier < kTiers.size(); ++tier) {
      const double slack = bounds_.emplace_back(threshold, kTiers[tier].most).slack();
      std::uint32_t least = std::max(kTiers[tier].least, 1U);
      for (auto picks = choices.depth - std::min(choices.depth, kTiers[tier].least); least <= kMaxValueSize;
           --picks) {
        const std::uint32_t most = longest_with(picks, choices.depth, slack);
        if (most < least) continue;
        bands_.push_back({tier, picks, {least, most}});
        least = most + 1;
      }
    }
    for (std::size_t i = 0; i < choices.common_points.size(); ++i)
      ranks_[choices.common_points[i] % ranks_.size()] = i + 1;
  }

  std::span<const Band> bands() const { return bands_; }
  const OverlapBound& bound(std::uint32_t tier) const { return bounds_[tier]; }

  // A number for the code point, which is smaller for the rare ones. A few of those share a rank with a
  // common one: any order will do, as long as it is always the same.
  std::uint32_t ranked(char32_t point) const {
    return std::uint32_t{ranks_[point % ranks_.size()]} << 24 | point;
  }

 private:
  std::vector<OverlapBound> bounds_;
  std::vector<Band> bands_;
  std::array<std::uint8_t, 2048> ranks_{};
};

class Overlap final : public keyed::KeyGenerator {
 public:
  Overlap(std::shared_ptr<const Layout> layout, bool self_join_only)
      : layout_(std::move(layout)), self_join_only_(self_join_only) {}

  // The detail is the tier, and how many code points the key skips.
  void add_stored(std::string_view value, std::vector<keyed::StoredKey>& out) override {
    for_each_stored_band(count_code_points(value), [&](const Band& band, std::uint32_t skips) {
      for_each_key(value, band, skips, [&](std::uint32_t key, std::uint32_t skips_left) {
        const std::uint32_t skipped = std::min(skips - skips_left, kSkipsInADetail - 1);
        out.push_back({key, static_cast<std::uint8_t>(band.tier * kSkipsInADetail + skipped)});
      });
    });
  }
  void add_probed(const Query& query, std::vector<std::uint32_t>& out) override {
    for_each_probed_band(query, [&](const Band& band, std::uint32_t skips) {
      for_each_key(query.value, band, skips,
                   [&](std::uint32_t key, std::uint32_t /*skips_left*/) { out.push_back(key); });
    });
  }

  double count_stored(std::uint32_t size) const override {
    double count = 0;
    for_each_stored_band(
        size, [&](const Band& band, std::uint32_t skips) { count += count_keys(band.picks, skips); });
    return count;
  }
  double count_probed(const Query& query) const override {
    double count = 0;
    for_each_probed_band(
        query, [&](const Band& band, std::uint32_t skips) { count += count_keys(band.picks, skips); });
    return count;
  }

  bool admits(const Query& query, std::uint32_t size, std::uint8_t detail) const override {
    const std::uint32_t most_shared = std::min(query.size, size - detail % kSkipsInADetail);
    return most_shared >= layout_->bound(detail / kSkipsInADetail).least_overlap(query.size, size);
  }

 private:
  static constexpr std::uint32_t kSkipsInADetail = 64;

  // These two visit a string's bands, each with the code points that it may skip. Its smallest partner leaves
  // the most over.
  template <typename Visit>
  void for_each_stored_band(std::uint32_t size, Visit visit) const {
    for (const Band& band : layout_->bands()) {
      if (size < band.sizes.least || size > band.sizes.most) continue;
      const OverlapBound& bound = layout_->bound(band.tier);
      visit(band, bound.most_left_over(size, self_join_only_ ? size : bound.partners(size).least));
    }
  }
  template <typename Visit>
  void for_each_probed_band(const Query& query, Visit visit) const {
    for (const Band& band : layout_->bands()) {
      const OverlapBound& bound = layout_->bound(band.tier);
      const Sizes partners = bound.partners(query.size);
      const std::uint32_t least = std::max({band.sizes.least, partners.least, query.partners.least});
      const std::uint32_t most = std::min({band.sizes.most, partners.most, query.partners.most});
      if (least <= most && query.size >= band.prefix()) visit(band, bound.most_left_over(query.size, least));
    }
  }

  static std::uint64_t extended(std::uint64_t hash, std::uint32_t point) {
    return (hash + point + 1) * 0x2545f4914f6cdd1d;
  }

  template <typename Emit>
  void for_each_key(std::string_view value, const Band& band, std::uint32_t skips, const Emit& emit) {
    std::uint64_t hash = band.tier;
    std::size_t at = 0;
    for (std::uint32_t i = 0; i < band.prefix(); ++i) hash = extended(hash, next_code_point(value, at));
    rest_.clear();
    while (band.picks > 0 && at < value.size()) rest_.push_back(layout_->ranked(next_code_point(value, at)));
    std::ranges::sort(rest_);
    pick(rest_, band.picks, skips, hash, emit);
  }

  // Of equal code points only the first ones are picked, since the others would give the same key. Strings
  // that share too few meet at the key of all that they share.
  template <typename Emit>
  static void pick(std::span<const std::uint32_t> points, std::uint32_t picks, std::uint32_t skips,
                   std::uint64_t hash, const Emit& emit) {
    if (picks == 0) return emit(keyed::key_of(hash), skips);
    if (points.size() <= skips) emit(keyed::key_of(hash), skips - points.size());
    for (std::uint32_t i = 0; i <= skips && i < points.size(); ++i) {
      if (i == 0 || points[i] != points[i - 1])
        pick(points.subspan(i + 1), picks - 1, skips - i, extended(hash, points[i]), emit);
    }
  }

  std::shared_ptr<const Layout> layout_;
  bool self_join_only_;
  std::vector<std::uint32_t> rest_;
};

keyed::MakeKeyGenerator generators(const Settings& settings, const Choices& choices, Use use) {
  return [layout = std::make_shared<const Layout>(settings.threshold, choices), use] {
    return std::make_unique<Overlap>(layout, use != Use::stored);
  };
}

std::vector<std::uint32_t> common_points_in(const keyed::Sample& sample) {
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> counts;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    for (std::size_t at = 0; at < std::min(sample[i].size(), kSampledBytes);)
      ++counts[next_code_point(sample[i], at)];
  }
  std::vector<std::uint32_t> points;
  points.reserve(counts.size());
  for (const auto& [point, count] : counts) points.push_back(point);
  std::ranges::sort(points, {}, [&](std::uint32_t point) { return std::pair(counts.at(point), point); });
  points.erase(points.begin(),
               points.end() - std::min<std::ptrdiff_t>(std::ssize(points), kMostCommonPoints));
  return points;
}

// Deeper keys select better, but there are more of them.
Choices choose(const Planning& planning) {
  Choices tried{.common_points = common_points_in(planning.profile<keyed::Sample>())};
  double least_time = std::numeric_limits<double>::max();
  for (; tried.depth <= kMostDepth; ++tried.depth) {
    stop_if_cancelled();
    const double time =
        keyed::estimate_keys(planning, generators(planning.settings, tried, planning.use)().get())
            .nanoseconds;
    if (time >= least_time) break;
    least_time = time;
  }
  tried.depth = std::max(tried.depth - 1, kLeastDepth);
  return tried;
}

}  // namespace

SchemeFactory overlap() { return keyed::factory("overlap", choose, generators); }

}  // namespace nearjoin::index::jaro
