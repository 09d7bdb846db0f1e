// For one piece, the codes are dealt into slots by its top bits. Each code is then compared with those before
// it in its slot, and with the earlier slots within the piece's reach, so memory is read nearly in order.

#include <algorithm>
#include <array>
#include <numeric>

#include "base/cancellation.h"
#include "base/parallel.h"
#include "index/schemes/hamming/piece_rule.h"

namespace nearjoin::index::hamming {
namespace {

constexpr std::size_t kBucketsAtOnce = 256;
constexpr std::size_t kCodesBetweenPolls = 1 << 16;

// What the sweeps of one join share.
struct ArrangedCodes {
  PieceRule rule;
  Distance threshold;
  unsigned words;
  std::size_t count;
  Buffer codes;
};

// The codes, turned so that one piece comes first, in order of their slots.
class Slots {
 public:
  Slots(const ArrangedCodes& arranged, const PieceRule::Fit& piece)
      : words_(arranged.words),
        bits_(std::min<unsigned>(piece.bits, std::bit_width(arranged.count) + (piece.reach > 1 ? 0 : 1))),
        starts_((std::size_t{1} << bits_) + 2),
        buffer_(allocate_buffer(arranged.count * (words_ * 8 + 4) + kBucketSlack, nullptr)),
        positions_(reinterpret_cast<std::uint32_t*>(buffer_.get() + arranged.count * words_)) {
    words_ == 1 ? deal<1>(arranged, piece.offset) : deal<0>(arranged, piece.offset);
  }

  unsigned bits() const { return bits_; }
  std::size_t slot_of(std::uint64_t first_word) const { return first_word >> 1 >> (63 - bits_); }
  std::uint32_t start_of(std::size_t slot) const { return starts_[slot]; }
  const std::uint64_t* code(std::size_t entry) const { return buffer_.get() + entry * words_; }
  std::uint32_t position_of(std::size_t entry) const { return positions_[entry]; }

 private:
  // kWords is 0 if the width is known only at run time.
  template <unsigned kWords>
  void deal(const ArrangedCodes& arranged, unsigned offset) {
    constexpr std::size_t kAhead = 16;
    const unsigned words = kWords == 0 ? words_ : kWords;
    const std::size_t count = arranged.count;
    const std::uint64_t* from = arranged.codes.get();
    std::uint64_t* to = buffer_.get();
    const unsigned shift = 63 - bits_;
    const auto slot_at = [&](std::size_t i) {
      return word_at(from + i * words, words, offset) >> 1 >> shift;
    };

    for (std::size_t i = 0; i < count; ++i) {
      if (i % kCodesBetweenPolls == 0) stop_if_cancelled();
      ++starts_[slot_at(i) + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::uint32_t* next = starts_.data() + 1;
    for (std::size_t i = 0; i < count; ++i) {
      if (i % kCodesBetweenPolls == 0) stop_if_cancelled();
      if (i + 2 * kAhead < count) {
        __builtin_prefetch(next + slot_at(i + 2 * kAhead));
        const std::size_t later = next[slot_at(i + kAhead)];
        __builtin_prefetch(to + later * words);
        __builtin_prefetch(positions_ + later);
      }
      const std::size_t entry = next[slot_at(i)]++;
      rotate_code(from + i * words, words, offset, to + entry * words);
      positions_[entry] = i;
    }
  }

  unsigned words_;
  unsigned bits_;
  std::vector<std::uint32_t> starts_;
  Buffer buffer_;  // the codes, and then their positions among the values
  std::uint32_t* positions_;
};

class PieceSweep final : public Sweep {
 public:
  PieceSweep(std::shared_ptr<const ArrangedCodes> arranged, unsigned piece)
      : arranged_(std::move(arranged)), piece_(piece), slots_(*arranged_, arranged_->rule.of(piece)) {
    for (const std::uint64_t flip : flip_masks(slots_.bits(), arranged_->rule.of(piece).reach - 1)) {
      if (flip != 0) flips_.push_back(slots_.slot_of(flip));
    }
  }

  void join(Stretch entries, const HitSink& sink) const override {
    Comparisons comparisons(*this, sink);
    std::vector<Bucket> earlier(flips_.size() + 1);
    std::size_t earlier_count = 0;
    std::size_t earlier_than = ~std::size_t{0};
    for (std::size_t entry = entries.begin; entry < entries.end; ++entry) {
      const std::size_t slot = slots_.slot_of(*slots_.code(entry));
      const std::uint32_t start = slots_.start_of(slot);
      comparisons.add(entry, slots_.code(start), entry - start);
      if (flips_.empty()) continue;
      if (std::exchange(earlier_than, slot) != slot) earlier_count = list_earlier(slot, earlier.data());
      for (const Bucket& other : std::span(earlier).first(earlier_count))
        comparisons.add(entry, other.entries, other.count);
    }
    comparisons.flush();
  }

 private:
  // Collects buckets for the kernel, and reports the pairs that the piece owns.
  class Comparisons {
   public:
    Comparisons(const PieceSweep& sweep, const HitSink& sink) : sweep_(sweep), sink_(sink) {
      limits_.fill(sweep.arranged_->threshold);
    }

    // Entries must not fall, nor rise by more than one.
    void add(std::size_t entry, const std::uint64_t* others, std::size_t count) {
      if (size_ == kBucketsAtOnce || entry - first_ >= kBucketsAtOnce || compared_ >= kEntriesAtOnce) {
        flush();
        first_ = entry;
      }
      buckets_[size_] = {others, static_cast<std::uint32_t>(count),
                         static_cast<std::uint32_t>(entry - first_)};
      size_ += count != 0 ? 1 : 0;
      compared_ += count;
    }

    void flush() {
      stop_if_cancelled();
      const Slots& slots = sweep_.slots_;
      const unsigned words = sweep_.arranged_->words;
      candidates_.clear();
      hits_.clear();
      scan_({buckets_.data(), size_}, {words, words}, slots.code(first_), limits_.data(), candidates_);
      for (const Candidate& candidate : candidates_) {
        const Bucket& bucket = buckets_[candidate.bucket];
        const std::size_t entry = first_ + bucket.query;
        const std::uint64_t* other = bucket.entries + std::size_t{candidate.entry} * words;
        if (!sweep_.arranged_->rule.owns(sweep_.piece_, slots.code(entry), other)) continue;
        const auto other_entry = static_cast<std::uint32_t>((other - slots.code(0)) / words);
        hits_.push_back({slots.position_of(other_entry), {candidate.distance}, slots.position_of(entry)});
      }
      if (!hits_.empty()) sink_(hits_, {});
      size_ = 0;
      compared_ = 0;
    }

   private:
    const PieceSweep& sweep_;
    const HitSink& sink_;
    HammingScan* scan_ = hamming_kernels().front().scan;
    std::array<Bucket, kBucketsAtOnce> buckets_;
    std::array<Distance, kBucketsAtOnce> limits_;
    std::size_t size_ = 0;
    std::size_t first_ = 0;  // the entry that is query 0
    std::size_t compared_ = 0;
    std::vector<Candidate> candidates_;
    std::vector<Hit> hits_;
  };

  // The slots before this one that are within reach, and not empty.
  std::size_t list_earlier(std::size_t slot, Bucket* out) const {
    std::size_t count = 0;
    for (const std::size_t flip : flips_) {
      const std::size_t other = std::min(slot ^ flip, slot);
      const std::uint32_t start = slots_.start_of(other);
      const std::uint32_t size = slots_.start_of(other + 1) - start;
      out[count] = {slots_.code(start), size};
      count += static_cast<std::size_t>(other != slot) & static_cast<std::size_t>(size != 0);
    }
    return count;
  }

  std::shared_ptr<const ArrangedCodes> arranged_;
  unsigned piece_;
  Slots slots_;
  std::vector<std::size_t> flips_;  // of a slot's number
};

// A piece that has no share of the radius.
class NoSweep final : public Sweep {
  void join(Stretch /*entries*/, const HitSink& /*sink*/) const override {}
};

}  // namespace

SweepMaker sweeps_of_pieces(const PieceLayout& layout, PieceRule rule, ValueSpan values, Distance threshold) {
  const unsigned words = layout.words();
  const auto arranged = std::make_shared<const ArrangedCodes>(ArrangedCodes{
      std::move(rule), threshold, words, values.size(), allocate_buffer(values.size() * words * 8, nullptr)});
  for_each_slice(values.size(), [&](std::size_t begin, std::size_t end) {
    layout.arrangement.arrange(values.subspan(begin, end - begin), arranged->codes.get() + begin * words);
  });
  return [arranged](unsigned piece) -> std::unique_ptr<Sweep> {
    if (arranged->rule.of(piece).reach == 0) return std::make_unique<NoSweep>();
    return std::make_unique<PieceSweep>(arranged, piece);
  };
}

}  // namespace nearjoin::index::hamming
