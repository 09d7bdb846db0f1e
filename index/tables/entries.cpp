#include "index/tables/entries.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

namespace nearjoin {

namespace {

struct Item {
  std::uint64_t word;
  std::size_t position;
};

// Sorts by enough top bits to tell most words apart, if they are spread evenly. Returns how many.
unsigned sort_by_top_bits(std::vector<Item>& items) {
  constexpr unsigned kDigitBits = 11;
  constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;
  if (items.size() < 128) return 0;
  const unsigned bits = (std::bit_width(items.size()) + 2 + kDigitBits - 1) / kDigitBits * kDigitBits;
  std::vector<Item> sorted(items.size());
  for (unsigned shift = 64 - bits; shift < 64; shift += kDigitBits) {
    std::array<std::uint32_t, kDigits> starts{};
    for (const Item& item : items) ++starts[(item.word >> shift) % kDigits];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const Item& item : items) sorted[starts[(item.word >> shift) % kDigits]++] = item;
    items.swap(sorted);
  }
  return bits;
}

}  // namespace

RunBuffer Entries::sorted() const {
  std::vector<Item> items(size());
  for (std::size_t i = 0; i < size(); ++i) items[i] = {first_word(i), i};
  const std::uint64_t sorted_bits = top_mask(sort_by_top_bits(items));
  const auto before = [&](const Item& a, const Item& b) {
    if (a.word != b.word) return a.word < b.word;
    return std::tuple(tags_[a.position] >> 1, a.position) < std::tuple(tags_[b.position] >> 1, b.position);
  };
  for (auto begin = items.begin(), end = begin; begin != items.end(); begin = end) {
    while (++end != items.end() && ((end->word ^ begin->word) & sorted_bits) == 0) {
    }
    if (end - begin > 1) std::sort(begin, end, before);
  }

  const std::size_t stride = std::size_t{width_} * 8;
  RunBuffer out{std::string(size() * stride, 0), std::string(size() * kTagBytes, 0), width_};
  std::size_t count = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const auto [word, position] = items[i];
    if (i + 1 < size() && items[i + 1].word == word &&
        tags_[items[i + 1].position] >> 1 == tags_[position] >> 1) {
      continue;
    }
    if (width_ == 1) {
      std::memcpy(&out.words[count * 8], &word, 8);
    } else {
      std::memcpy(&out.words[count * stride], &words_[position * width_], stride);
    }
    std::memcpy(&out.tags[count++ * kTagBytes], &tags_[position], kTagBytes);
  }
  out.words.resize(count * stride);
  out.tags.resize(count * kTagBytes);
  return out;
}

}  // namespace nearjoin
