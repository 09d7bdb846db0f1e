#include "index/tables/entries.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace nearjoin {

RunBuffer Entries::sorted() const {
  struct Item {
    std::uint64_t word;
    std::size_t position;
  };
  const auto before = [&](const Item& a, const Item& b) {
    if (a.word != b.word) return a.word < b.word;
    return std::tuple(tags_[a.position] >> 1, a.position) < std::tuple(tags_[b.position] >> 1, b.position);
  };

  // First words are mostly spread evenly, so one counting pass on their top bits leaves little to compare.
  const unsigned bits = std::clamp<unsigned>(std::bit_width(size()), 1, 18);
  std::vector<std::uint32_t> ends((std::size_t{1} << bits) + 1);
  for (std::size_t i = 0; i < size(); ++i) ++ends[(first_word(i) >> (64 - bits)) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Item> items(size());
  for (std::size_t i = 0; i < size(); ++i) items[ends[first_word(i) >> (64 - bits)]++] = {first_word(i), i};
  for (std::size_t i = 1; i < size(); ++i) {
    if (items[i - 1].word < items[i].word) continue;
    const std::size_t bucket = items[i].word >> (64 - bits);
    std::sort(items.begin() + (bucket == 0 ? 0 : ends[bucket - 1]), items.begin() + ends[bucket], before);
    i = ends[bucket];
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
