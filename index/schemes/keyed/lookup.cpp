// The lookup of all keyed schemes. An entry holds only a value's size and signature, so each bucket goes
// through ever dearer filters: it is narrowed to the sizes that can match, its signatures are compared by the
// Hamming kernel, and the key generator may turn an entry away. Only then is the value fetched and verified.
//
// A pair may meet under many keys. The first bucket in which it passes the filters owns it, so the lookup
// remembers the pairs that it has seen. A query that the keys do not serve, or would serve slowly, reads the
// scan table instead.

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <numeric>

#include "base/cancellation.h"
#include "base/check.h"
#include "base/memory_claim.h"
#include "index/kernels/hamming.h"
#include "index/schemes/keyed/candidates.h"
#include "index/schemes/keyed/keyed_scheme.h"

namespace nearjoin::index::keyed {
namespace {

constexpr std::size_t kPairsRemembered = 1 << 13;
constexpr std::size_t kBytesForAPair = 32;             // while their set grows
constexpr std::uint32_t kQueriesRemembered = 1 << 20;  // so that a query's low bits tell it apart
constexpr double kEntriesForAProbe = 8;                // that a scan gets through in the same time
constexpr double kProbesAlwaysMade = 1 << 12;
// The keys of a string grow with the cube of the radius. From this one on they are counted before they are
// listed.
constexpr std::uint32_t kVastRadius = 64;
constexpr double kKeysAtOnce = 1 << 16;

// The entries whose first word is from `first` to `last`. Both ends are bisected at once, and no branch
// depends on the entries.
Bucket narrowed(Bucket bucket, std::uint64_t first, std::uint64_t last) {
  const auto word = [&](std::uint32_t entry) { return bucket.entries[std::size_t{entry} * kShape.width]; };
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
  for (std::uint32_t left = bucket.count; left > 1; left -= left / 2) {
    const std::uint32_t half = left / 2;
    begin += half & -static_cast<std::uint32_t>(word(begin + half) < first);
    end += half & -static_cast<std::uint32_t>(word(end + half) <= last);
  }
  begin += word(begin) < first ? 1 : 0;
  end += word(end) <= last ? 1 : 0;
  return {bucket.entries + std::size_t{begin} * kShape.width, std::max(end, begin) - begin, bucket.query};
}

class KeyedLookup final : public Lookup {
 public:
  KeyedLookup(const Parts& parts, const LookupSpec& spec)
      : parts_(parts),
        spec_(spec),
        verifier_(parts.make_verifier()),
        generator_(parts.tables.keys ? parts.make_generator() : nullptr) {
    queries_.reserve(spec.queries.size());
    for (const std::string_view value : spec.queries) {
      stop_if_cancelled();
      prefetch_ahead(spec.queries, queries_.size());
      const Sketch sketch = verifier_->sketch(value);
      Query query{value, sketch.size, spec.threshold, verifier_->partners(sketch.size, spec.threshold)};
      if (spec.first_own_ref && parts_.ranks_by_size) query.partners.most = query.size;
      DCHECK(!value.empty());
      queries_.push_back(query);
      signatures_.push_back(sketch.signature);
      flips_.push_back({std::max(verifier_->most_flips(query.size, query.size, spec.threshold),
                                 verifier_->most_flips(query.size, query.partners.most, spec.threshold))});
      scans_.push_back(should_scan(query));
    }
  }

  Access open(unsigned table) override {
    in_scan_table_ = parts_.tables.is_scan_table(table);
    if (std::find(scans_.begin(), scans_.end(), in_scan_table_) == scans_.end()) return Access::skip;
    return in_scan_table_ ? Access::scan : Access::probe;
  }

  bool scans(std::uint32_t query) const override { return scans_[query]; }

  void add_probes(std::uint32_t query, ProbeQueue& out) override {
    ++queries_remembered_;
    if (scans_[query]) return;
    prefetch_ahead(spec_.queries, query);
    probe(queries_[query], query, out);
  }

  void match(std::span<const Bucket> buckets, const Origin* origins, const Distance* limits,
             std::vector<Hit>& out) override {
    near_.clear();
    if (!in_scan_table_) buckets = narrow(buckets, origins);
    scan_(buckets, {kShape.width, 1}, signatures_.data(), flips_.data(), near_);
    for (const Candidate& candidate : near_) {
      const Bucket& bucket = buckets[candidate.bucket];
      const std::uint64_t* entry = bucket.entries + std::size_t{candidate.entry} * kShape.width;
      const auto fits = [&] {
        return can_match(queries_[bucket.query], *entry, candidate.distance, limits[bucket.query]);
      };
      // An equal signature is mostly the query's own, which its ref tells sooner.
      if (candidate.distance != 0 && !fits()) continue;
      const std::optional<Ref> ref =
          origins[in_scan_table_ ? candidate.bucket : sources_[candidate.bucket]].live_ref(entry);
      if (!ref || !candidates_.is_wanted(bucket.query, *ref)) continue;
      if (candidate.distance == 0 && !fits()) continue;
      if (!in_scan_table_ && !seen_.insert(std::uint64_t{bucket.query} << 40 | *ref).second) continue;
      candidates_.add(bucket.query, *ref);
    }
    if (seen_.size() > kPairsRemembered) claim_memory(kBytesForAPair * seen_.size());  // of one query
    candidates_.verify(limits, out);
  }

  bool is_full() const override {
    return seen_.size() >= kPairsRemembered || queries_remembered_ >= kQueriesRemembered;
  }
  void forget() override {
    if (seen_.size() > 8 * kPairsRemembered) seen_ = Pairs();
    seen_.clear();
    queries_remembered_ = 0;
  }

 private:
  using Pairs = boost::unordered_flat_set<std::uint64_t>;

  void probe(const Query& asking, std::uint32_t query, ProbeQueue& out) {
    const auto [least, most] = asking.partners;
    if (asking.threshold >= Distance{kVastRadius} && least < most &&
        generator_->count_probed(asking) > kKeysAtOnce) {
      const std::uint32_t middle = std::midpoint(least, most);
      for (const Sizes half : {Sizes{least, middle}, Sizes{middle + 1, most}})
        probe({asking.value, asking.size, asking.threshold, half}, query, out);
      return;
    }
    stop_if_cancelled();
    keys_.clear();
    generator_->add_probed(asking, keys_);
    for (const std::uint32_t key : keys_) out.push(first_word(key), query);
  }

  bool should_scan(const Query& query) const {
    if (!parts_.tables.keys || !parts_.tables.scan_table) return !parts_.tables.keys;
    return query.threshold > parts_.planned ||
           generator_->count_probed(query) >
               std::max(static_cast<double>(spec_.indexed) / kEntriesForAProbe, kProbesAlwaysMade);
  }

  // Leaves in `sources_` which bucket each came from.
  std::span<const Bucket> narrow(std::span<const Bucket> buckets, const Origin* origins) {
    narrow_.resize(buckets.size());
    sources_.resize(buckets.size());
    std::size_t count = 0;
    for (std::uint32_t i = 0; i < buckets.size(); ++i) {
      const Sizes sizes = queries_[buckets[i].query].partners;
      narrow_[count] = narrowed(buckets[i], origins[i].key | first_word(0, sizes.least),
                                origins[i].key | first_word(0, sizes.most, 0xff));
      sources_[count] = i;
      count += narrow_[count].count != 0 ? 1 : 0;
    }
    return {narrow_.data(), count};
  }

  bool can_match(const Query& query, std::uint64_t word, std::uint32_t flips, Distance limit) {
    const std::uint32_t size = size_in(word);
    if (size < query.partners.least || size > query.partners.most) return false;
    // A bucket is in the order of its sizes, so the bound is mostly that of the entry before.
    if (const std::tuple asked(query.size, size, limit.numerator, limit.denominator); asked != last_asked_) {
      last_asked_ = asked;
      last_most_flips_ = verifier_->most_flips(query.size, size, limit);
    }
    return flips <= last_most_flips_ && (in_scan_table_ || generator_->admits(query, size, detail_in(word)));
  }

  const Parts& parts_;
  LookupSpec spec_;
  std::unique_ptr<Verifier> verifier_;
  std::unique_ptr<KeyGenerator> generator_;
  Candidates candidates_{spec_, *verifier_};
  HammingScan* scan_ = hamming_kernels().front().scan;

  // For each query.
  std::vector<Query> queries_;
  std::vector<std::uint64_t> signatures_;
  std::vector<Distance> flips_;
  std::vector<bool> scans_;

  std::tuple<std::uint32_t, std::uint32_t, std::uint64_t, std::uint64_t> last_asked_;
  std::uint32_t last_most_flips_ = 0;

  bool in_scan_table_ = false;
  Pairs seen_;
  std::uint32_t queries_remembered_ = 0;

  std::vector<std::uint32_t> keys_;
  std::vector<Bucket> narrow_;
  std::vector<std::uint32_t> sources_;
  std::vector<Candidate> near_;  // by their signatures
};

}  // namespace

std::unique_ptr<Lookup> make_keyed_lookup(const Parts& parts, const LookupSpec& spec) {
  return std::make_unique<KeyedLookup>(parts, spec);
}

}  // namespace nearjoin::index::keyed
