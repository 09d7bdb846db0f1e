#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Searches eight bytes at a time. On texts as short as a hash or an id, a call to memchr costs more.
namespace nearjoin::formats {

inline constexpr std::uint64_t kEachByte = 0x0101010101010101;
inline constexpr std::uint64_t kHighBits = kEachByte * 0x80;

// Both set the high bit of the first such byte, of none before it, and perhaps of others after it.
constexpr std::uint64_t bytes_below(std::uint64_t word, char limit) {
  return (word - kEachByte * limit) & ~word & kHighBits;
}
constexpr std::uint64_t bytes_equal(std::uint64_t word, char c) {
  return bytes_below(word ^ (kEachByte * c), 1);
}

// The first byte from `at` on that `mark` marks in a word, or the size. The text lies in a Window, whose
// padding makes it safe to read past the end.
template <typename Mark>
std::size_t find_marked(std::string_view text, std::size_t at, const Mark& mark) {
  for (; at < text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    if (const std::uint64_t marks = mark(word); marks != 0) {
      return std::min(at + std::countr_zero(marks) / 8, text.size());
    }
  }
  return text.size();
}

}  // namespace nearjoin::formats
