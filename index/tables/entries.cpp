#include "index/tables/entries.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <tuple>

namespace nearjoin {

namespace {

struct Item {
  std::uint64_t word;
  std::size_t position;
};

// So many bits of a word, after those that are skipped.
struct Digit {
  unsigned skipped;
  unsigned bits;

  std::size_t of(std::uint64_t word) const { return word << skipped >> 1 >> (63 - bits); }
};

// Puts item_at(0) and on into `out`, in order of the digit. Leaves in `ends` where each digit's items end.
template <typename ItemAt>
void deal(const ItemAt& item_at, Digit digit, std::span<Item> out, std::vector<std::uint32_t>& ends) {
  ends.assign(std::size_t{1} << digit.bits, 0);
  for (std::size_t i = 0; i < out.size(); ++i) ++ends[digit.of(item_at(i).word)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Item item = item_at(i);
    out[ends[digit.of(item.word)]++] = item;
  }
}

}  // namespace

// The top bits deal the entries into piles that fit the first-level cache. There the next bits tell most
// words apart, if they are spread evenly, and comparisons do the rest.
RunBuffer Entries::sorted() const {
  constexpr unsigned kPileBits = 9;
  constexpr unsigned kMostDigitBits = 16;
  const auto bits_of = [](std::size_t count) { return static_cast<unsigned>(std::bit_width(count)); };
  const Digit top{0, bits_of(size() >> kPileBits)};
  const auto items = std::make_unique_for_overwrite<Item[]>(size());
  std::vector<std::uint32_t> pile_ends;
  deal([&](std::size_t i) { return Item{first_word(i), i}; }, top, {items.get(), size()}, pile_ends);

  const auto before = [&](const Item& a, const Item& b) {
    if (a.word != b.word) return a.word < b.word;
    return std::tuple(tags_[a.position] >> 1, a.position) < std::tuple(tags_[b.position] >> 1, b.position);
  };
  const std::size_t stride = std::size_t{width_} * 8;
  RunBuffer out{std::string(size() * stride, 0), std::string(size() * kTagBytes, 0), width_};
  char* words = out.words.data();
  char* tags = out.tags.data();
  std::vector<Item> pile;
  std::vector<std::uint32_t> ends;
  std::size_t first = 0;
  for (const std::size_t last : pile_ends) {
    pile.resize(last - first);
    const Digit next{top.bits, std::min(bits_of(pile.size()) + 2, kMostDigitBits)};
    const auto take = [&](std::size_t i) {
      __builtin_prefetch(&tags_[items[first + i].position]);
      return items[first + i];
    };
    deal(take, next, pile, ends);
    first = last;
    for (auto begin = pile.begin(), end = begin; begin != pile.end(); begin = end) {
      while (++end != pile.end() && next.of(end->word) == next.of(begin->word)) {
      }
      if (end - begin > 1) std::sort(begin, end, before);
    }

    for (std::size_t i = 0; i < pile.size(); ++i) {
      const auto [word, position] = pile[i];
      if (i + 1 < pile.size() && pile[i + 1].word == word &&
          tags_[pile[i + 1].position] >> 1 == tags_[position] >> 1) {
        continue;
      }
      if (width_ == 1) {
        std::memcpy(words, &word, 8);
      } else {
        std::memcpy(words, &words_[position * width_], stride);
      }
      std::memcpy(tags, &tags_[position], kTagBytes);
      words += stride;
      tags += kTagBytes;
    }
  }
  out.words.resize(words - out.words.data());
  out.tags.resize(tags - out.tags.data());
  return out;
}

}  // namespace nearjoin
