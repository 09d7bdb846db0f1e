#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace nearjoin::inline base {

// A list of byte strings in one buffer. Views last until the next change.
class Strings {
 public:
  void push_back(std::string_view text) {
    if (!text.empty()) bytes_.append(text);
    ends_.push_back(bytes_.size());
  }
  void clear() {
    bytes_.clear();
    ends_.clear();
  }

  std::string_view operator[](std::size_t i) const {
    const std::size_t begin = i == 0 ? 0 : ends_[i - 1];
    return {bytes_.data() + begin, ends_[i] - begin};
  }
  std::vector<std::string_view> views() const {
    std::vector<std::string_view> all(size());
    for (std::size_t i = 0; i < size(); ++i) all[i] = (*this)[i];
    return all;
  }
  std::size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }
  std::size_t bytes() const { return bytes_.size(); }

 private:
  std::string bytes_;
  std::vector<std::size_t> ends_;
};

// Values in the form that their metric compares. Equal bytes are the same value. A Hamming
// code is the number in little-endian 64-bit words, unused bits zero; a string is normalised UTF-8; a set is
// as index/kernels/jaccard.h says. The empty value matches nothing.
using Values = Strings;

// Of code points in a string, and of tokens in a set.
inline constexpr std::size_t kMaxValueSize = (1 << 24) - 1;

// A code is a hash of some number of bits, held in little-endian 64-bit words whose unused bits are zero.

inline constexpr unsigned kMaxBits = 4096;

constexpr unsigned words_for(unsigned bits) { return (bits + 63) / 64; }

}  // namespace nearjoin::inline base
