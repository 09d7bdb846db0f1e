// bitmap: each token of a set sets one bit of a bitmap that is several times as wide as the set is large. A
// bit in which two bitmaps differ stands for a token that only one of the sets has, and at similarity t there
// are at most (1 - t) / (1 + t) of those for each token of the two. So a scan of the bitmaps rules out nearly
// every pair, at a fraction of a nanosecond each. It beats any keys where the threshold is low and no token
// is rare, as with the 3-grams of titles.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/coding.h"
#include "base/hashing.h"
#include "index/kernels/bitmaps.h"
#include "index/kernels/jaccard.h"
#include "index/schemes/jaccard/schemes.h"
#include "index/schemes/keyed/candidates.h"
#include "index/schemes/keyed/keyed_scheme.h"
#include "index/schemes/keyed/sample.h"
#include "index/schemes/stored_numbers.h"

namespace nearjoin::index::jaccard {
namespace {

constexpr std::array kWidths{2U, 4U, 6U, 8U, 12U, 16U, 24U};  // in words, for the planner to try
constexpr unsigned kUsualWidth = 8;
constexpr double kWordTime = 0.12;  // predicted nanoseconds to compare one
constexpr double kTokenTime = 1;    // and to set a token's bit

struct Width {
  unsigned words = 0;

  void save(nlohmann::json& object) const { object["words"] = words; }
  void load(const nlohmann::json& object) {
    read_whole(object.at("words"), words);
    if (words == 0 || words > BitmapTile::kMostWords) throw_damaged();
  }
};

// The bitmaps of some sets, end to end. They are stored, so they can never change.
std::vector<std::uint64_t> bitmaps_of(ValueSpan sets, unsigned words) {
  std::vector<std::uint64_t> bitmaps(sets.size() * words);
  for (std::size_t i = 0; i < sets.size(); ++i) {
    keyed::prefetch_ahead(sets, i);
    for (std::uint32_t at = 0; at < token_count(sets[i]); ++at) {
      const std::uint64_t bit = (token_at(sets[i], at).low & UINT32_MAX) * words * 64 >> 32;
      bitmaps[i * words + bit / 64] |= std::uint64_t{1} << bit % 64;
    }
  }
  return bitmaps;
}

// Gives a set's share of the tokens in which it may differ from a match, rounded up.
class TokenShare {
 public:
  explicit TokenShare(Distance limit)
      : share_(limit.numerator >= limit.denominator
                   ? kOne
                   : limit.numerator * kOne / (2ULL * limit.denominator - limit.numerator) + 1) {}

  std::uint32_t of(std::uint32_t size) const { return (size * share_ + kOne - 1) / kOne; }

 private:
  static constexpr std::uint64_t kOne = 1 << 24;
  std::uint64_t share_;
};

// Whether two sets can lie within the limit, by their sizes and bitmaps. Those of a set's tokens that share a
// bit with another of them are all that the bitmaps can hide.
bool can_match(std::uint32_t size, const std::uint64_t* bitmap, std::uint32_t other_size,
               const std::uint64_t* other, unsigned words, Distance limit) {
  std::uint32_t only_ours = 0;
  std::uint32_t only_theirs = 0;
  for (unsigned word = 0; word < words; ++word) {
    only_ours += std::popcount(bitmap[word] & ~other[word]);
    only_theirs += std::popcount(other[word] & ~bitmap[word]);
  }
  return std::min(size - only_ours, other_size - only_theirs) >= least_overlap(size, other_size, limit);
}

class BitmapLookup final : public Lookup {
 public:
  BitmapLookup(LookupSpec spec, unsigned words, bool is_in_order_of_size)
      : spec_(std::move(spec)),
        words_(words),
        is_in_order_of_size_(is_in_order_of_size),
        bitmaps_(bitmaps_of(spec_.queries, words)) {
    for (const std::string_view set : spec_.queries) {
      keyed::Sizes& partners = partners_.emplace_back(verifier_->partners(token_count(set), spec_.threshold));
      if (spec_.first_own_ref) partners.most = token_count(set);
    }
  }

  Access open(unsigned /*table*/) override { return Access::scan; }
  void add_probes(std::uint32_t /*query*/, ProbeQueue& /*out*/) override {}

  // A scan gives the same entries to one query after another, so they are laid out once for all of them.
  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    const std::uint64_t* laid_out = nullptr;
    for (std::size_t i = 0; i < buckets.size(); ++i) {
      const Bucket& bucket = buckets[i];
      if (is_in_order_of_size_ && !has_a_partners_size(bucket)) continue;
      if (std::exchange(laid_out, bucket.entries) != bucket.entries) lay_out(bucket);
      add_candidates(bucket, origins[i], limits[bucket.query]);
    }
    candidates_.verify(limits, out);
  }

 private:
  const std::uint64_t* entry_at(const Bucket& bucket, std::size_t position) const {
    return bucket.entries + position * (words_ + 1);
  }

  bool has_a_partners_size(const Bucket& bucket) const {
    const auto [least, most] = partners_[bucket.query];
    return keyed::size_in(*bucket.entries) <= most &&
           keyed::size_in(*entry_at(bucket, bucket.count - 1)) >= least;
  }

  void lay_out(const Bucket& bucket) {
    tile_.reset(bucket.count, words_);
    for (std::size_t i = 0; i < bucket.count; ++i) {
      const std::uint64_t* entry = entry_at(bucket, i);
      tile_.set(i, entry + 1, allowance_.of(keyed::size_in(*entry)));
    }
  }

  void add_candidates(const Bucket& bucket, const Origin& origin, Distance limit) {
    const std::uint32_t size = token_count(spec_.queries[bucket.query]);
    const std::uint64_t* bitmap = &bitmaps_[std::size_t{bucket.query} * words_];
    near_.clear();
    scan_(tile_, bitmap, allowance_.of(size), near_);
    for (const std::uint32_t position : near_) {
      const std::uint64_t* entry = entry_at(bucket, position);
      if (!can_match(size, bitmap, keyed::size_in(*entry), entry + 1, words_, limit)) continue;
      const std::optional<Ref> ref = origin.live_ref(entry);
      if (ref && candidates_.is_wanted(bucket.query, *ref)) candidates_.add(bucket.query, *ref);
    }
  }

  LookupSpec spec_;
  unsigned words_;
  bool is_in_order_of_size_;  // the table
  TokenShare allowance_{spec_.threshold};
  std::unique_ptr<keyed::Verifier> verifier_ = verifier();
  keyed::Candidates candidates_{spec_, *verifier_};
  BitmapScan* scan_ = bitmap_kernels().front().scan;

  // For each query.
  std::vector<std::uint64_t> bitmaps_;
  std::vector<keyed::Sizes> partners_;

  BitmapTile tile_;
  std::vector<std::uint32_t> near_;
};

// Its one table has an entry for each set: a first word as in a keyed scheme, and then the bitmap. In a
// stored index a hash of the set spreads the entries over the key ranges. A self-join gives them all one key,
// which puts them in order of size.
class BitmapScheme final : public Scheme {
 public:
  BitmapScheme(unsigned words, Use use) : words_(words), use_(use) {}

  std::vector<TableShape> tables() const override { return {{keyed::kShape.key_bits, words_ + 1}}; }

  void post(unsigned /*table*/, ValueSpan values, std::span<const Ref> refs, Entries& out) const override {
    const std::vector<std::uint64_t> bitmaps = bitmaps_of(values, words_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::uint32_t key = use_ == Use::stored ? keyed::key_of(hash_bytes(values[i])) : 0;
      out.put(keyed::first_word(key, token_count(values[i])), &bitmaps[i * words_], refs[i]);
    }
  }

  std::uint32_t rank_of(std::string_view value) const override { return token_count(value); }
  Stretch visitors(ValueSpan values, Stretch posted) const override { return {posted.begin, values.size()}; }

  std::unique_ptr<Lookup> prepare(const LookupSpec& spec) const override {
    return std::make_unique<BitmapLookup>(spec, words_, use_ != Use::stored);
  }

 private:
  unsigned words_;
  Use use_;
};

// Predicts the nanoseconds that one value's candidates take, from the pairs of a part of the sample.
double candidates_time(const Planning& planning, unsigned words) {
  constexpr std::size_t kMostTried = 1024;
  constexpr double kNearTime = 20;
  const auto& sample = planning.profile<keyed::Sample>();
  const Distance threshold = planning.settings.threshold;
  const TokenShare allowance(threshold);
  std::vector<std::string_view> sets(std::min(sample.trial_size(planning.values), kMostTried));
  for (std::size_t i = 0; i < sets.size(); ++i) sets[i] = sample[i];
  const std::vector<std::uint64_t> bitmaps = bitmaps_of(sets, words);
  BitmapTile tile;
  tile.reset(sets.size(), words);
  for (std::size_t i = 0; i < sets.size(); ++i)
    tile.set(i, &bitmaps[i * words], allowance.of(token_count(sets[i])));

  const std::unique_ptr<keyed::Verifier> measure = verifier();
  std::vector<std::uint32_t> near;
  double time = 0;
  std::size_t asked = 0;
  // Where many are near, a few queries tell enough.
  for (std::size_t found = 0; asked < sets.size() && found < 4 * sets.size(); ++asked, found += near.size()) {
    const std::uint32_t size = token_count(sets[asked]);
    near.clear();
    bitmap_kernels().front().scan(tile, &bitmaps[asked * words], allowance.of(size), near);
    for (const std::uint32_t other : near) {
      if (other == asked) continue;
      time += kNearTime;
      const std::uint32_t other_size = token_count(sets[other]);
      if (can_match(size, &bitmaps[asked * words], other_size, &bitmaps[other * words], words, threshold))
        time += keyed::verifying_time(planning, *measure, other_size, sets[other].size());
    }
  }
  return time / static_cast<double>(asked * std::max<std::size_t>(sets.size() - 1, 1)) * planning.values;
}

// A width that is too small for the sets has every pair verified, so without data the scheme is never chosen.
Estimate estimate(const Planning& planning, Width width) {
  const Cost cost{
      .map = 1, .comparisons = planning.values * std::max(planning.values - 1, 0.0), .reducers = 1};
  if (planning.sample.empty()) return {cost, std::numeric_limits<double>::infinity()};
  const double met = planning.use == Use::stored ? 1 : 0.5;  // of the others, by each value
  const double scanning = kWordTime * (width.words + 1) * planning.values;
  const double tokens = token_count(planning.profile<keyed::Sample>()[0]);
  return {cost, posting_time(planning.use, width.words + 1) + 2 * kTokenTime * tokens +
                    met * (scanning + candidates_time(planning, width.words))};
}

// Wider bitmaps are tried for as long as a scan of them alone would beat the best so far.
Width choose(const Planning& planning) {
  if (planning.sample.empty()) return {kUsualWidth};
  Width best;
  double least = std::numeric_limits<double>::infinity();
  for (const unsigned words : kWidths) {
    const double scanning = kWordTime * (words + 1) * planning.values;
    if (scanning >= least) break;
    if (const double time = scanning + candidates_time(planning, words); time < least) {
      best.words = words;
      least = time;
    }
  }
  return best;
}

std::unique_ptr<Scheme> make(const Settings& /*settings*/, Width width, Use use) {
  return std::make_unique<BitmapScheme>(width.words, use);
}

}  // namespace

SchemeFactory bitmap() { return scheme_factory("bitmap", choose, estimate, make); }

}  // namespace nearjoin::index::jaccard
