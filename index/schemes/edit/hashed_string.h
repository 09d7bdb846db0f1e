#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "index/text/unicode.h"

namespace nearjoin::index::edit {

// A string whose every stretch can be hashed in constant time, as a polynomial of its code points.
class HashedString {
 public:
  void assign(std::string_view utf8) {
    decode_utf8(utf8, points_);
    if (points_.size() > kMostPowers) stop_if_cancelled();
    while (powers_.size() <= std::min(points_.size(), kMostPowers)) powers_.push_back(powers_.back() * kBase);
    prefixes_.resize(points_.size() + 1);
    for (std::size_t i = 0; i < points_.size(); ++i) prefixes_[i + 1] = prefixes_[i] * kBase + points_[i] + 1;
  }

  std::uint32_t size() const { return points_.size(); }
  char32_t operator[](std::size_t i) const { return points_[i]; }

  // The hash of what `before` is the hash of, followed by this stretch. That of nothing is 0.
  std::uint64_t append(std::uint64_t before, std::uint32_t begin, std::uint32_t end) const {
    return (before - prefixes_[begin]) * power(end - begin) + prefixes_[end];
  }

 private:
  static constexpr std::uint64_t kBase = 0x2545f4914f6cdd1d;
  static constexpr std::size_t kMostPowers = 4096;  // that are kept

  std::uint64_t power(std::uint32_t exponent) const {
    if (exponent < powers_.size()) return powers_[exponent];
    const std::uint64_t root = power(exponent / 2);
    return root * root * (exponent % 2 == 0 ? 1 : kBase);
  }

  std::vector<char32_t> points_;
  std::vector<std::uint64_t> prefixes_{0};
  std::vector<std::uint64_t> powers_{1};
};

}  // namespace nearjoin::index::edit
