#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

#include "formats/bytes/read_at.h"

namespace nearjoin::formats {

inline constexpr std::size_t kMaxRowBytes = std::size_t{16} << 20;
inline constexpr std::string_view kRowTooLong = "the row is longer than 16 MiB";

bool starts_with_mark(const ReadAt& bytes);

// A buffer that slides over the text of an input, past its byte-order mark, and holds a little more than the
// longest row at most. A view lasts until more is read, and kPadding bytes after it are readable.
class Window {
 public:
  static constexpr std::size_t kPadding = 64;

  struct Line {
    std::string_view text;  // with its line end; only the start of a line that is too long
    bool too_long = false;
    bool ascii = true;
  };

  explicit Window(const ReadAt& bytes);

  // What is read and not yet consumed.
  std::string_view pending() const { return {buffer_.get() + begin_, end_ - begin_}; }

  // Makes `pending` longer. False at the end of the input, and once it is longer than any row.
  bool read_more();

  // The physical line on which `pending` starts.
  std::uint64_t line() const { return line_; }

  void consume(std::size_t bytes, std::uint64_t line_ends) {
    begin_ += bytes;
    line_ += line_ends;
  }

  // The rest of the current line, which LF, CRLF or CR ends. Empty at the end of the input.
  Line peek_line();
  void consume_line(const Line& peeked);

  // Consumes whitespace, and appends the first of it to `kept`. False if nothing follows.
  bool skip_spaces(std::string* kept = nullptr);

 private:
  const ReadAt& bytes_;
  std::size_t capacity_ = std::size_t{64} << 10;
  std::unique_ptr<char[]> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t line_ = 1;
  bool exhausted_ = false;
};

// Searches eight bytes at a time. On texts as short as a hash or an id, a call to memchr costs more.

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
