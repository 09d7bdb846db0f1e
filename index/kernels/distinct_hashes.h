#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "index/kernels/jaccard.h"

namespace nearjoin::index {

// Gathers hashes, to give each once and in order.
template <typename Hash>
class DistinctHashes {
 public:
  void clear() {
    hashes_.clear();
    settled_ = 0;
  }

  void add(Hash hash) {
    hashes_.push_back(hash);
    if (hashes_.size() - settled_ == kBatch) settle();
  }

  std::span<const Hash> sorted() {
    settle();
    return hashes_;
  }

 private:
  static constexpr std::size_t kFew = 32;
  static constexpr std::size_t kBatch = std::size_t{1}
                                        << 18;  // bounds the room that repeats and sorting take

  static std::uint64_t leading(std::uint64_t hash) { return hash; }
  static std::uint64_t leading(const TokenHash& hash) { return hash.high; }

  void settle() {
    const std::span<Hash> fresh = std::span(hashes_).subspan(settled_);
    const std::span<const Hash> source = fresh.size() > kFew ? deal(fresh) : rank(fresh);
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      const Hash hash = source[i];
      std::size_t at = i;
      for (; at > 0 && hash < fresh[at - 1]; --at) fresh[at] = fresh[at - 1];
      fresh[at] = hash;
    }
    if (settled_ > 0) std::inplace_merge(hashes_.begin(), hashes_.begin() + settled_, hashes_.end());
    hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
    settled_ = hashes_.size();
  }

  // A copy of a few hashes in the order of their leading bits, made with no branch that depends on them.
  std::span<Hash> rank(std::span<const Hash> hashes) {
    std::array<std::int16_t, kFew> keys{};  // distinct, for each ends in its position
    for (std::size_t i = 0; i < hashes.size(); ++i)
      keys[i] = static_cast<std::int16_t>((leading(hashes[i]) >> 49) / kFew * kFew + i);
    std::array<std::uint16_t, kFew> places{};
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      const std::int16_t key = keys[i];
      for (std::size_t other = 0; other < kFew; ++other) places[other] += key < keys[other] ? 1 : 0;
    }
    dealt_.resize(std::max(dealt_.size(), kFew));
    for (std::size_t i = 0; i < hashes.size(); ++i) dealt_[places[i]] = hashes[i];
    return dealt_;
  }

  // A copy with every hash within kFew places of its own. Hashes are spread evenly, so their leading bits
  // nearly sort them.
  std::span<Hash> deal(std::span<const Hash> hashes) {
    const int bits = std::bit_width(hashes.size());
    const auto pile = [&](const Hash& hash) { return leading(hash) >> (64 - bits); };
    starts_.assign(std::size_t{1} << bits, 0);
    for (const Hash& hash : hashes) ++starts_[pile(hash)];
    crowded_.clear();
    std::uint32_t total = 0;
    for (std::uint32_t& start : starts_) {
      if (start > kFew) crowded_.emplace_back(total, total + start);
      total += std::exchange(start, total);
    }
    dealt_.resize(hashes.size());
    for (const Hash& hash : hashes) dealt_[starts_[pile(hash)]++] = hash;
    for (const auto& [begin, end] : crowded_) {
      const auto first = dealt_.begin() + begin;
      const auto last = dealt_.begin() + end;
      if (!std::is_sorted(first, last)) std::sort(first, last);  // mostly one frequent token
    }
    return dealt_;
  }

  std::vector<Hash> hashes_;
  std::size_t settled_ = 0;  // so many are sorted and distinct
  std::vector<std::uint32_t> starts_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> crowded_;
  std::vector<Hash> dealt_;
};

}  // namespace nearjoin::index
