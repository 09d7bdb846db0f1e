#include "index/schemes/hamming/bit_profile.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "index/kernels/hamming.h"
#include "index/schemes/hamming/ball.h"

namespace nearjoin::index::hamming {
namespace {

constexpr std::size_t kLeastSample = 64;
constexpr std::size_t kMostSample = 1024;
constexpr unsigned kMostCorrelatedBits = 512;  // wider codes have bits to spare

struct Hand {
  std::vector<std::uint16_t> bits;
  std::vector<float> worth;  // of each bit to this piece, given those that it has
  double entropy = 0;
  double candidates = 0;  // or less than 0 once it is full
};

}  // namespace

BitProfile::BitProfile(const Settings& settings, const Values& sample)
    : bits_(settings.bits), radius_(settings.threshold.whole()), entropy_(bits_, 1) {
  const unsigned bits = bits_;
  if (sample.size() < kLeastSample) return;
  count_close_pairs(sample);
  const std::size_t count = std::min(sample.size(), kMostSample);
  const std::size_t words = (count + 63) / 64;
  std::vector<std::uint64_t> columns(bits * words);
  for (std::size_t row = 0; row < count; ++row) {
    const std::string_view code = sample[row * sample.size() / count];
    for (unsigned bit = 0; bit < bits; ++bit) {
      const std::uint64_t set = static_cast<unsigned char>(code[bit / 8]) >> bit % 8 & 1;
      columns[bit * words + row / 64] |= set << row % 64;
    }
  }
  const auto share_with_both = [&](unsigned a, unsigned b) {
    int both = 0;
    for (std::size_t w = 0; w < words; ++w)
      both += std::popcount(columns[a * words + w] & columns[b * words + w]);
    return static_cast<double>(both) / static_cast<double>(count);
  };

  // Even fair, independent bits show some bias and correlation in a sample, so that much is taken off.
  const double noise = 4.0 / static_cast<double>(count);
  std::vector<double> ones(bits);
  for (unsigned bit = 0; bit < bits; ++bit) {
    ones[bit] = share_with_both(bit, bit);
    const double bias = std::pow(2 * ones[bit] - 1, 2);
    entropy_[bit] = static_cast<float>(1 - std::log2(1 + (bias > noise ? bias : 0)));
  }
  if (bits > kMostCorrelatedBits) return;
  independence_.assign(std::size_t{bits} * bits, 1);
  for (unsigned a = 0; a < bits; ++a) {
    for (unsigned b = 0; b < a; ++b) {
      const double variances = ones[a] * (1 - ones[a]) * ones[b] * (1 - ones[b]);
      const double covariance = share_with_both(a, b) - ones[a] * ones[b];
      const double squared = variances > 0 ? covariance * covariance / variances : 0;
      if (squared <= 2 * noise) continue;
      independence_[a * bits + b] = independence_[b * bits + a] =
          static_cast<float>(std::max(1 - squared, 0.0));
    }
  }
}

void BitProfile::count_close_pairs(const Values& sample) {
  constexpr std::size_t kCompared = 256;
  const std::size_t count = std::min(sample.size(), kCompared);
  const unsigned words = words_for(bits_);
  std::vector<std::uint64_t> codes(count * words + kBucketSlack / 8);
  std::vector<Bucket> earlier;
  for (std::uint32_t row = 0; row < count; ++row) {
    const std::string_view code = sample[row * sample.size() / count];
    std::memcpy(&codes[std::size_t{row} * words], code.data(), code.size());
    earlier.push_back({codes.data(), row, row});
  }
  const std::vector<Distance> limits(count, {bits_ * 3 / 10});
  std::vector<Candidate> close;
  hamming_kernels().front().scan(earlier, {words, words}, codes.data(), limits.data(), close);
  close_pairs_.resize(limits[0].whole() + 1);
  // Equal codes are indexed once, so they never meet.
  for (const Candidate& pair : close) {
    if (pair.distance > 0) close_pairs_[pair.distance] += 2.0 / static_cast<double>(count * (count - 1));
  }
}

BitProfile::Meetings BitProfile::meetings(unsigned piece_bits, unsigned piece_radius) const {
  Meetings meetings;
  for (unsigned distance = 1; distance < close_pairs_.size(); ++distance) {
    if (close_pairs_[distance] == 0) continue;
    const double differs = static_cast<double>(distance) / bits_;
    double chance = 0;
    double exactly = std::pow(1 - differs, piece_bits);
    for (unsigned flips = 0; flips <= std::min(piece_radius, piece_bits); ++flips) {
      chance += exactly;
      exactly *= differs / (1 - differs) * (piece_bits - flips) / (flips + 1);
    }
    meetings.any += close_pairs_[distance] * chance;
    if (distance <= radius_) meetings.matching += close_pairs_[distance] * chance;
  }
  return meetings;
}

double BitProfile::mean_entropy() const {
  return std::accumulate(entropy_.begin(), entropy_.end(), 0.0) / bits_;
}

void BitProfile::deal(std::span<const unsigned> reaches, double indexed, double most_flips,
                      PiecePlan& plan) const {
  std::vector<Hand> hands(reaches.size(), {.worth = entropy_, .candidates = indexed});
  std::vector<std::uint16_t> left(bits_);
  for (unsigned i = 0; i < bits_; ++i) left[i] = bits_ - 1 - i;

  while (!left.empty()) {
    // The piece that gains most from another bit picks next, and the shortest wins a tie.
    const auto hand = std::max_element(hands.begin(), hands.end(), [](const Hand& a, const Hand& b) {
      return std::pair(a.candidates, b.bits.size()) < std::pair(b.candidates, a.bits.size());
    });
    if (hand->candidates < 0) break;
    const auto picked = std::max_element(
        left.begin(), left.end(), [&](unsigned a, unsigned b) { return hand->worth[a] < hand->worth[b]; });
    const std::uint16_t bit = *picked;
    left.erase(picked);
    hand->bits.push_back(bit);
    hand->entropy += hand->worth[bit];
    if (!independence_.empty()) {
      for (const unsigned other : left) hand->worth[other] *= independence_[bit * bits_ + other];
    }

    const unsigned radius = reaches[hand - hands.begin()] - 1;
    const double bucket = indexed * std::exp2(-hand->entropy);
    const bool full = hand->bits.size() == 64 || ball_size(hand->bits.size() + 1, radius) > most_flips ||
                      (radius > 0 && (bucket < kSparseEnough || hand->worth[bit] < 0.25));
    hand->candidates = full ? -1 : bucket * ball_size(hand->bits.size(), radius);
  }

  plan.bit_order.clear();
  plan.pieces.clear();
  for (const Hand& hand : hands) {
    plan.bit_order.insert(plan.bit_order.end(), hand.bits.begin(), hand.bits.end());
    plan.pieces.push_back({static_cast<unsigned>(hand.bits.size()), hand.entropy});
  }
  plan.bit_order.insert(plan.bit_order.end(), left.begin(), left.end());
}

PiecePlan BitProfile::appraise(PiecePlan plan) const {
  const auto bit_at = [&](unsigned position) {
    return plan.bit_order.empty() ? bits_ - 1 - position : plan.bit_order[position];
  };
  unsigned offset = 0;
  for (Piece& piece : plan.pieces) {
    piece.entropy = 0;
    for (unsigned i = offset; i < offset + piece.bits; ++i) {
      float worth = entropy_[bit_at(i)];
      for (unsigned j = offset; j < i && !independence_.empty(); ++j) {
        worth *= independence_[bit_at(i) * bits_ + bit_at(j)];
      }
      piece.entropy += worth;
    }
    offset += piece.bits;
  }
  return plan;
}

}  // namespace nearjoin::index::hamming
