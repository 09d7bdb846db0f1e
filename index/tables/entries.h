#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "index/tables/run.h"

namespace nearjoin::index {

// One of `count` even shares of all keys.
struct KeyShare {
  std::uint32_t number = 0;
  std::uint32_t count = 1;
  std::uint64_t key_mask = ~std::uint64_t{0};

  bool holds(std::uint64_t word) const {
    return ((word & key_mask) * 0x9e3779b97f4a7c15 >> 32) * count >> 32 == number;
  }
};

// Changes to one table, in the order in which they were made. Those outside the share of keys are not kept.
class Entries {
 public:
  explicit Entries(unsigned width = 1, KeyShare share = {}) : width_(width), share_(share) {}

  // Takes `width` words.
  void put(const std::uint64_t* words, Ref ref) { put(words[0], words + 1, ref); }
  void put(std::uint64_t first_word, const std::uint64_t* rest, Ref ref) {
    if (!share_.holds(first_word)) return;
    words_.push_back(first_word);
    for (unsigned i = 1; i < width_; ++i) words_.push_back(rest[i - 1]);
    tags_.push_back(ref << 1);
  }
  void put(std::uint64_t first_word, Ref ref) {
    words_.push_back(first_word);
    for (unsigned i = 1; i < width_; ++i) words_.push_back(0);
    tags_.push_back(ref << 1);
  }
  // Takes `width` words for each ref.
  void put_all(std::span<const std::uint64_t> words, std::span<const Ref> refs);
  // For so many more entries, of which the share will be kept.
  void reserve_more(std::size_t count);
  void erase(std::uint64_t first_word, Ref ref) {
    put(first_word, ref);
    tags_.back() |= 1;
  }
  // Turns all so far into tombstones.
  void erase_all() {
    for (std::uint64_t& tag : tags_) tag |= 1;
  }

  std::size_t size() const { return tags_.size(); }
  std::uint64_t first_word(std::size_t i) const { return words_[i * width_]; }

  // Of several changes to one entry, the last stays.
  RunBuffer sorted() const;

 private:
  unsigned width_;
  KeyShare share_;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> tags_;
};

}  // namespace nearjoin::index
