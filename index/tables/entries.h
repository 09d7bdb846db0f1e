#pragma once

#include <cstdint>
#include <vector>

#include "index/tables/run.h"

namespace nearjoin {

// Changes to one table, in the order in which they were made.
class Entries {
 public:
  explicit Entries(unsigned width = 1) : width_(width) {}

  // Takes `width` words.
  void put(const std::uint64_t* words, Ref ref) {
    for (unsigned i = 0; i < width_; ++i) words_.push_back(words[i]);
    tags_.push_back(ref << 1);
  }
  void put(std::uint64_t first_word, Ref ref) {
    words_.push_back(first_word);
    for (unsigned i = 1; i < width_; ++i) words_.push_back(0);
    tags_.push_back(ref << 1);
  }
  void erase(std::uint64_t first_word, Ref ref) {
    put(first_word, ref);
    tags_.back() |= 1;
  }
  // Turns all so far into tombstones.
  void erase_all() {
    for (std::uint64_t& tag : tags_) tag |= 1;
  }
  // Forgets the entries from position `from` on whose first word fails the test.
  template <typename Test>
  void keep_if(std::size_t from, Test test) {
    for (std::size_t i = from; i < size(); ++i) {
      if (!test(first_word(i))) continue;
      for (unsigned w = 0; w < width_; ++w) words_[from * width_ + w] = words_[i * width_ + w];
      tags_[from++] = tags_[i];
    }
    words_.resize(from * width_);
    tags_.resize(from);
  }

  std::size_t size() const { return tags_.size(); }
  std::uint64_t first_word(std::size_t i) const { return words_[i * width_]; }

  // Of several changes to one entry, the last stays.
  RunBuffer sorted() const;

 private:
  unsigned width_;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> tags_;
};

}  // namespace nearjoin
