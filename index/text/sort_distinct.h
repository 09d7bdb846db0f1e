#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "index/metrics/jaccard.h"

namespace nearjoin {

// Sorts hashes and drops repeats. Hashes are spread evenly, so dealing them out by their leading bits leaves
// little to compare.
template <typename Hash>
class DistinctSorter {
 public:
  void sort(std::vector<Hash>& hashes) {
    if (hashes.size() > kFew) deal(hashes);
    for (std::size_t i = 1; i < hashes.size(); ++i) {
      const Hash hash = hashes[i];
      std::size_t at = i;
      for (; at > 0 && hash < hashes[at - 1]; --at) hashes[at] = hashes[at - 1];
      hashes[at] = hash;
    }
    hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  }

 private:
  static constexpr std::size_t kFew = 16;

  static std::uint64_t leading(std::uint64_t hash) { return hash; }
  static std::uint64_t leading(const Fingerprint& hash) { return hash.high; }

  // Leaves every hash within kFew places of its own.
  void deal(std::vector<Hash>& hashes) {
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
    hashes.swap(dealt_);
  }

  std::vector<std::uint32_t> starts_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> crowded_;
  std::vector<Hash> dealt_;
};

}  // namespace nearjoin
