#include "index/tables/entries.h"

#include <algorithm>
#include <memory>
#include <numeric>

namespace nearjoin::index {

namespace {

// With entries of one word `rest` is the tag, and otherwise the entry's position.
struct Item {
  std::uint64_t word;
  std::uint64_t rest;
};

// So many bits of a word, after those that are skipped.
struct Digit {
  unsigned skipped;
  unsigned bits;

  std::size_t of(std::uint64_t word) const { return word << skipped >> 1 >> (63 - bits); }
};

unsigned bits_of(std::size_t count) { return std::bit_width(count); }

// Puts item_at(0) and on into `out`, in order of the digit. Leaves in `ends` where each digit's items end.
// Returns the most items that have one digit.
template <typename ItemAt>
std::size_t deal(const ItemAt& item_at, Digit digit, std::span<Item> out, std::vector<std::uint32_t>& ends) {
  ends.assign(std::size_t{1} << digit.bits, 0);
  std::uint32_t most = 0;
  for (std::size_t i = 0; i < out.size(); ++i) most = std::max(most, ++ends[digit.of(item_at(i).word)]);
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Item item = item_at(i);
    out[ends[digit.of(item.word)]++] = item;
  }
  return most;
}

// Stable. Takes items that are in order of a digit, and where each digit's items end.
template <typename Before>
void finish_sorting(std::span<Item> items, std::span<const std::uint32_t> ends, std::size_t most_of_a_digit,
                    const Before& before) {
  constexpr std::size_t kMostInserted = 16;
  std::size_t first = 0;
  for (const std::size_t last : ends.first(most_of_a_digit > kMostInserted ? ends.size() : 0)) {
    if (last - first > kMostInserted) std::stable_sort(items.data() + first, items.data() + last, before);
    first = last;
  }
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (!before(items[i], items[i - 1])) continue;
    const Item item = items[i];
    std::size_t at = i;
    for (; at > 0 && before(item, items[at - 1]); --at) items[at] = items[at - 1];
    items[at] = item;
  }
}

// The top bits deal the entries into piles that fit the first-level cache. There the next bits tell most
// words apart, if they are spread evenly, and comparisons do the rest.
template <bool kOneWord>
RunBuffer sort_entries(std::span<const std::uint64_t> words, std::span<const std::uint64_t> tags,
                       unsigned width) {
  constexpr unsigned kPileBits = 10;
  constexpr unsigned kMostDigitBits = 16;
  const std::size_t count = tags.size();
  const Digit top{0, bits_of(count >> kPileBits)};
  const auto items = std::make_unique_for_overwrite<Item[]>(count);
  std::vector<std::uint32_t> pile_ends;
  const auto item_at = [=](std::size_t i) {
    return kOneWord ? Item{words[i], tags[i]} : Item{words[i * width], i};
  };
  deal(item_at, top, {items.get(), count}, pile_ends);

  const auto tag_of = [=](const Item& item) { return kOneWord ? item.rest : tags[item.rest]; };
  const auto before = [=](const Item& a, const Item& b) {
    return a.word != b.word ? a.word < b.word : tag_of(a) >> 1 < tag_of(b) >> 1;
  };
  const std::size_t stride = kOneWord ? 8 : std::size_t{width} * 8;
  RunBuffer out{std::string(count * stride, 0), std::string(count * kTagBytes, 0), width};
  RunSpace next{out.words.data(), out.tags.data()};
  std::vector<Item> pile;
  std::vector<std::uint32_t> ends;
  std::size_t first = 0;
  for (const std::size_t last : pile_ends) {
    pile.resize(last - first);
    const auto take = [&, dealt = items.get() + first](std::size_t i) {
      if (!kOneWord) {
        __builtin_prefetch(&tags[dealt[i].rest]);
        __builtin_prefetch(&words[dealt[i].rest * width]);
      }
      return dealt[i];
    };
    const std::size_t most =
        deal(take, {top.bits, std::min(bits_of(pile.size()) + 1, kMostDigitBits)}, pile, ends);
    finish_sorting(pile, ends, most, before);
    first = last;

    const std::span<const Item> sorted = pile;
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      const Item item = sorted[i];
      if (i + 1 < sorted.size() && !before(item, sorted[i + 1])) continue;
      const std::uint64_t tag = tag_of(item);
      std::memcpy(next.words, kOneWord ? &item.word : &words[item.rest * width], stride);
      std::memcpy(next.tags, &tag, kTagBytes);
      next = {next.words + stride, next.tags + kTagBytes};
    }
  }
  out.words.resize(next.words - out.words.data());
  out.tags.resize(next.tags - out.tags.data());
  return out;
}

}  // namespace

void Entries::put_all(std::span<const std::uint64_t> words, std::span<const Ref> refs) {
  if (share_.count > 1) {
    for (std::size_t i = 0; i < refs.size(); ++i) put(&words[i * width_], refs[i]);
    return;
  }
  words_.insert(words_.end(), words.begin(), words.end());
  for (auto tag = tags_.insert(tags_.end(), refs.begin(), refs.end()); tag != tags_.end(); ++tag) *tag <<= 1;
}

void Entries::reserve_more(std::size_t count) {
  const std::size_t wanted = size() + count / share_.count;
  if (wanted <= 2 * tags_.capacity()) return;  // growing costs no more
  words_.reserve(wanted * width_);
  tags_.reserve(wanted);
}

RunBuffer Entries::sorted() const {
  if (tags_.empty()) return {.width = width_};
  return width_ == 1 ? sort_entries<true>(words_, tags_, 1) : sort_entries<false>(words_, tags_, width_);
}

}  // namespace nearjoin::index
