#include "index/schemes/edit/ball.h"

#include <algorithm>
#include <array>

#include "base/cancellation.h"

namespace nearjoin::index::edit {

Folded fold(std::string_view utf8) {
  constexpr std::array<Folded, 8> kSymbols{1, 0, 2, 1, 3, 3, 0, 2};
  Folded string = 1;
  // A code point's lowest bits are in its last byte.
  for (std::size_t i = 0; i < utf8.size(); ++i) {
    if (i + 1 == utf8.size() || (utf8[i + 1] & 0xc0) != 0x80) string = string << 2 | kSymbols[utf8[i] & 7];
  }
  return string;
}

// Adds those from which the edits that are left can still reach one of the sizes.
void Ball::add_neighbours(Folded string, std::int64_t edits_left, keyed::Sizes sizes) {
  const auto is_in_reach = [&](std::int64_t size) {
    return size + edits_left >= sizes.least && size - edits_left <= sizes.most;
  };
  const unsigned size = size_of(string);
  for (unsigned after = 0; after <= size && is_in_reach(size + 1); ++after) {
    const Folded low = (Folded{1} << 2 * after) - 1;
    for (Folded symbol = 0; symbol < 4; ++symbol)
      strings_.push_back((string & ~low) << 2 | symbol << 2 * after | (string & low));
  }
  for (unsigned after = 0; after < size && is_in_reach(size - 1); ++after)
    strings_.push_back(without(string, after));
  if (!model_.substitutes || !is_in_reach(size)) return;
  for (unsigned after = 0; after < size; ++after) {
    for (Folded change = 1; change < 4; ++change) strings_.push_back(string ^ change << 2 * after);
    if (!model_.swaps || after + 1 == size) continue;
    const Folded difference = (string >> 2 * after ^ string >> (2 * after + 2)) & 3;
    strings_.push_back(string ^ (difference * 5) << 2 * after);
  }
}

std::span<const Folded> Ball::around(Folded centre, std::uint32_t radius, keyed::Sizes sizes) {
  strings_.assign(1, centre);
  for (std::int64_t edits_left = std::int64_t{radius} - 1; edits_left >= 0; --edits_left) {
    stop_if_cancelled();
    for (std::size_t i = 0, count = strings_.size(); i < count; ++i)
      add_neighbours(strings_[i], edits_left, sizes);
    std::sort(strings_.begin(), strings_.end());
    strings_.erase(std::unique(strings_.begin(), strings_.end()), strings_.end());
  }
  std::erase_if(strings_,
                [&](Folded string) { return size_of(string) < sizes.least || size_of(string) > sizes.most; });
  return strings_;
}

double Ball::count(std::uint32_t size, std::uint32_t radius) const {
  const double neighbours = (!model_.substitutes ? 3.75 : model_.swaps ? 7.5 : 6.75) * (size + 1.0);
  double strings = 1;
  for (std::uint32_t edits = 1; edits <= std::min(radius, 32U); ++edits)
    strings *= std::max(neighbours / edits, 4.0);
  return strings;
}

SchemeFactory ball_factory(std::string_view algorithm, ShortKeys keys) {
  const auto choose = [keys](const Planning& planning) {
    const auto fits = [&](std::uint32_t size) {
      const std::uint32_t radius = radius_at(keys.model, planning.settings, size);
      return radius < 15 && size + 2 * radius <= 31;
    };
    std::uint32_t longest = 0;
    while (fits(longest + 1)) ++longest;
    return keys.bearable(planning.settings, longest);
  };
  return keyed::factory(algorithm, choose, keys);
}

}  // namespace nearjoin::index::edit
