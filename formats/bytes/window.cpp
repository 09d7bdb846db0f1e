#include "formats/bytes/window.h"

#include <array>

#include "base/cancellation.h"
#include "base/memory_claim.h"
#include "base/text.h"

namespace nearjoin::formats {
namespace {

constexpr std::size_t kMaxCapacity = kMaxRowBytes + 4096;
constexpr std::size_t kMaxKeptSpaces = 256;
constexpr std::size_t kBytesToSplitAByte = 4;  // here, and in the splitter

// The first CR or LF, or the size. Clears `ascii` if a byte before it is not ASCII.
std::size_t find_line_end(std::string_view text, bool& ascii) {
  for (std::size_t at = 0;; ++at) {
    const std::uint64_t high_bits = ascii ? kHighBits : 0;
    at = find_marked(text, at, [=](auto word) { return bytes_below(word, '\r' + 1) | (word & high_bits); });
    if (at == text.size() || is_line_end(text[at])) return at;
    ascii &= static_cast<unsigned char>(text[at]) < 0x80;
  }
}

}  // namespace

bool starts_with_mark(const ReadAt& bytes) {
  std::array<char, kByteOrderMark.size()> start{};
  return std::string_view(start.data(), bytes(0, start)) == kByteOrderMark;
}

Window::Window(const ReadAt& bytes)
    : bytes_(bytes), buffer_(std::make_unique_for_overwrite<char[]>(capacity_ + kPadding)) {
  read_more();
  if (pending().starts_with(kByteOrderMark)) begin_ = kByteOrderMark.size();
}

bool Window::read_more() {
  stop_if_cancelled();
  const std::string_view kept = pending();
  if (exhausted_ || kept.size() == kMaxCapacity) return false;
  if (kept.size() > capacity_ / 2 && capacity_ < kMaxCapacity) {
    capacity_ = capacity_ * 2 < kMaxRowBytes ? capacity_ * 2 : kMaxCapacity;
    claim_memory(kBytesToSplitAByte * capacity_);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_ + kPadding);
    std::ranges::copy(kept, larger.get());
    buffer_ = std::move(larger);
  } else {
    std::memmove(buffer_.get(), kept.data(), kept.size());
  }
  const std::size_t count = bytes_(offset_, {buffer_.get() + kept.size(), capacity_ - kept.size()});
  offset_ += count;
  begin_ = 0;
  end_ = kept.size() + count;
  std::memset(buffer_.get() + end_, 0, kPadding);
  exhausted_ = end_ < capacity_;
  return count > 0;
}

Window::Line Window::peek_line() {
  bool ascii = true;
  std::size_t length = find_line_end(pending(), ascii);
  // One byte more must be in sight, to tell CRLF from CR.
  while (length + 1 >= pending().size() && read_more()) length = find_line_end(pending(), ascii);
  const std::string_view text = pending();
  if (length > kMaxRowBytes) return {.text = text.substr(0, kMaxRowBytes), .too_long = true};
  const std::size_t line_end = text.substr(length).starts_with("\r\n") ? 2 : 1;
  return {.text = text.substr(0, length + line_end), .ascii = ascii};
}

void Window::consume_line(const Line& peeked) {
  Line rest = peeked;
  for (; rest.too_long; rest = peek_line()) consume(rest.text.size(), 0);
  consume(rest.text.size(), 1);
}

bool Window::skip_spaces(std::string* kept) {
  for (char previous = 0; begin_ < end_ || read_more(); ++begin_) {
    const char c = buffer_[begin_];
    if (!is_space(c)) return true;
    if (c == '\r' || (c == '\n' && previous != '\r')) ++line_;
    if (kept != nullptr && kept->size() < kMaxKeptSpaces) kept->push_back(c);
    previous = c;
  }
  return false;
}

}  // namespace nearjoin::formats
