// A set's tokens are read once, for its signature and the prefix that it probes. It is posted under the start
// of that prefix. The later a token lies in a query, the fewer tokens are left to share, and so the smaller
// are the sets that can have it as the first in common (Mann and Augsten's position-enhanced length filter).

#include "index/schemes/jaccard/prefix_sweep.h"

#include <bit>
#include <numeric>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "index/kernels/hamming.h"
#include "index/schemes/jaccard/schemes.h"
#include "index/schemes/keyed/keyed_scheme.h"

namespace nearjoin::index::jaccard {
namespace {

// What all sets of one size look for among those that are no larger.
struct Reach {
  Reach(const keyed::Verifier& verifier, std::uint32_t tokens, Distance threshold)
      : size(tokens),
        smallest_partner(verifier.partners(size, threshold).least),
        stored_tokens(prefix_length(size, size, threshold)),
        most_flips{verifier.most_flips(size, size, threshold)},
        largest_partners(prefix_length(size, smallest_partner, threshold)) {
    std::uint32_t partner = size;
    for (std::uint32_t place = 0; place < largest_partners.size(); ++place) {
      while (least_overlap(size, partner, threshold) > size - place) --partner;
      largest_partners[place] = partner;
    }
  }

  std::uint32_t size;
  std::uint32_t smallest_partner;
  std::uint32_t stored_tokens;
  Distance most_flips;
  std::vector<std::uint32_t> largest_partners;  // for each token of the prefix
};

// Sorts as the sets do.
constexpr std::uint64_t size_and_position(std::uint64_t size, std::uint32_t position = 0) {
  return size << 32 | position;
}

class PrefixSweep final : public Sweep {
 public:
  PrefixSweep(TokenOrder order, Distance threshold, ValueSpan sets, Stretch posted)
      : order_(std::move(order)), threshold_(threshold), sets_(sets), posted_(posted) {
    read_posted_sets();
    post();
  }

  void join(Stretch stretch, const HitSink& sink) const override {
    Room room{.order = order_, .is_measured = std::vector<bool>(posted_.end - posted_.begin)};
    for_each_set(stretch, [&](std::uint32_t query, const Reach& reach) {
      prefetch_ahead(query);
      if (query < posted_.end) {
        meet(query, reach, signatures_[query - posted_.begin], prefix_of(query), room);
      } else {
        room.prefix.resize(reach.largest_partners.size());
        room.order.list_prefix(sets_[query], room.prefix);
        meet(query, reach, room.sketcher->sketch(sets_[query]).signature, room.prefix, room);
      }
      measure(query, room);
      if (room.hits.empty() || (room.hits.size() < kHitsAtOnce && query + 1 < stretch.end)) return;
      sink(room.hits, {});
      room.hits.clear();
    });
  }

 private:
  static constexpr std::size_t kHitsAtOnce = 1 << 12;

  // A slot's entries are in the order of their sets.
  struct Entry {
    std::uint64_t set;  // by size_and_position
    std::uint32_t key;
    std::uint32_t tokens_left;  // in the set, from this one on
  };

  // What one call of join() works in.
  struct Room {
    TokenOrder order;
    std::vector<bool> is_measured;  // for each posted set
    std::unique_ptr<keyed::Verifier> sketcher = verifier();
    std::vector<std::uint32_t> prefix;
    std::vector<Candidate> near;  // by their signatures
    std::vector<std::uint32_t> met;
    std::vector<Hit> hits;
  };

  // Calls visit(position, reach).
  template <typename Visit>
  void for_each_set(Stretch stretch, const Visit& visit) const {
    std::optional<Reach> reach;
    for (std::uint32_t position = stretch.begin; position < stretch.end; ++position) {
      stop_if_cancelled();
      if (const std::uint32_t size = token_count(sets_[position]); !reach || reach->size != size)
        reach.emplace(*verifier_, size, threshold_);
      visit(position, *reach);
    }
  }

  std::span<std::uint32_t> prefix_of(std::size_t position) const {
    const std::size_t* first = &first_keys_[position - posted_.begin];
    return {keys_.get() + first[0], keys_.get() + first[1]};
  }
  std::size_t slot_of(std::uint32_t key) const { return key >> shift_; }

  void read_posted_sets() {
    signatures_.resize(posted_.end - posted_.begin);
    first_keys_.reserve(signatures_.size() + 1);
    for_each_set(posted_, [&](std::uint32_t /*position*/, const Reach& reach) {
      first_keys_.push_back(first_keys_.back() + reach.largest_partners.size());
    });
    keys_ = std::make_unique_for_overwrite<std::uint32_t[]>(first_keys_.back());
    const auto read = [&](std::size_t begin, std::size_t end) {
      TokenOrder order = order_;
      const std::unique_ptr<keyed::Verifier> sketcher = verifier();
      for (std::size_t position = posted_.begin + begin; position < posted_.begin + end; ++position) {
        stop_if_cancelled();
        keyed::prefetch_ahead(sets_, position);
        order.list_prefix(sets_[position], prefix_of(position));
        signatures_[position - posted_.begin] = sketcher->sketch(sets_[position]).signature;
      }
    };
    for_each_slice(signatures_.size(), read, /*most_for_a_thread=*/8);
  }

  void post() {
    shift_ = 32 - std::min<unsigned>(std::bit_width(first_keys_.back() / 4 + 1), 31);
    starts_.resize((std::size_t{1} << (32 - shift_)) + 2);
    for_each_set(posted_, [&](std::uint32_t position, const Reach& reach) {
      for (const std::uint32_t key : prefix_of(position).first(reach.stored_tokens))
        ++starts_[slot_of(key) + 2];
    });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    entries_ = std::make_unique_for_overwrite<Entry[]>(starts_.back());
    entry_signatures_.resize(starts_.back() + kBucketSlack / sizeof(std::uint64_t));
    for_each_set(posted_, [&](std::uint32_t position, const Reach& reach) {
      std::uint32_t left = reach.size;
      for (const std::uint32_t key : prefix_of(position).first(reach.stored_tokens)) {
        const std::uint32_t at = starts_[slot_of(key) + 1]++;
        entries_[at] = {size_and_position(reach.size, position), key, left--};
        entry_signatures_[at] = signatures_[position - posted_.begin];
      }
    });
  }

  [[gnu::always_inline]] void prefetch_ahead(std::size_t query) const {
    constexpr std::size_t kAhead = 4;
    if (query + kAhead >= posted_.end) return keyed::prefetch_ahead(sets_, query);
    for (const std::uint32_t key : prefix_of(query + kAhead)) {
      __builtin_prefetch(entries_.get() + starts_[slot_of(key)]);
      __builtin_prefetch(entry_signatures_.data() + starts_[slot_of(key)]);
    }
  }

  // The entries in a key's slot whose sets lie from `first` up to `last`. No branch depends on the entries.
  Stretch entries_between(std::uint32_t key, std::uint64_t first, std::uint64_t last) const {
    std::size_t begin = starts_[slot_of(key)];
    std::size_t end = begin;
    std::size_t left = starts_[slot_of(key) + 1] - begin;
    if (left == 0) return {};
    for (; left > 1; left -= left / 2) {
      const std::size_t half = left / 2;
      begin += half & -static_cast<std::size_t>(entries_[begin + half].set < first);
      end += half & -static_cast<std::size_t>(entries_[end + half].set < last);
    }
    return {begin + (entries_[begin].set < first ? 1 : 0), end + (entries_[end].set < last ? 1 : 0)};
  }

  // Lists each of the earlier sets that may be near the query once.
  void meet(std::uint32_t query, const Reach& reach, std::uint64_t signature,
            std::span<const std::uint32_t> prefix, Room& room) const {
    for (std::size_t place = 0; place < prefix.size(); ++place) {
      const auto [begin, end] =
          entries_between(prefix[place], size_and_position(reach.smallest_partner),
                          std::min(size_and_position(reach.size, query),
                                   size_and_position(reach.largest_partners[place] + 1)));
      if (begin >= end) continue;
      stop_if_cancelled();
      const Bucket bucket{&entry_signatures_[begin], static_cast<std::uint32_t>(end - begin), 0};
      room.near.clear();
      scan_({&bucket, 1}, {}, &signature, &reach.most_flips, room.near);
      for (const Candidate& candidate : room.near) {
        const Entry& entry = entries_[begin + candidate.entry];
        const auto other = static_cast<std::uint32_t>(entry.set);
        if (entry.key != prefix[place] || room.is_measured[other - posted_.begin]) continue;
        const std::uint32_t size = entry.set >> 32;
        const std::uint32_t needed = least_overlap(reach.size, size, threshold_);
        if (needed > entry.tokens_left || candidate.distance + 2 * needed > reach.size + size) continue;
        room.is_measured[other - posted_.begin] = true;
        room.met.push_back(other);
        __builtin_prefetch(sets_[other].data());
      }
    }
  }

  void measure(std::uint32_t query, Room& room) const {
    for (const std::uint32_t other : room.met) {
      stop_if_cancelled();
      room.is_measured[other - posted_.begin] = false;
      if (const auto distance = jaccard_distance(sets_[query], sets_[other], threshold_))
        room.hits.push_back({other, *distance, query});
    }
    room.met.clear();
  }

  TokenOrder order_;
  Distance threshold_;
  ValueSpan sets_;
  Stretch posted_;
  std::unique_ptr<const keyed::Verifier> verifier_ = verifier();
  HammingScan* scan_ = hamming_kernels().front().scan;

  // For each posted set.
  std::vector<std::uint64_t> signatures_;
  std::vector<std::size_t> first_keys_{0};
  std::unique_ptr<std::uint32_t[]> keys_;  // of one prefix after another

  unsigned shift_ = 0;                 // from a key to its slot
  std::vector<std::uint32_t> starts_;  // of each slot's entries
  std::unique_ptr<Entry[]> entries_;
  std::vector<std::uint64_t> entry_signatures_;
};

}  // namespace

std::unique_ptr<Sweep> sweep_by_prefixes(const TokenOrder& order, Distance threshold, ValueSpan sets,
                                         Stretch posted) {
  return std::make_unique<PrefixSweep>(order, threshold, sets, posted);
}

}  // namespace nearjoin::index::jaccard
