#include "formats/hash/hash_digits.h"

#include <algorithm>
#include <bit>
#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cmath>
#include <span>

#include "base/text.h"

namespace nearjoin::formats {
namespace {

constexpr auto kDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(0xFF);
  for (std::uint8_t i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  return values;
}();

// Decodes hex or binary digits, after an optional 0x or 0b. A character that is no digit sets a high bit in
// `all_digits`, so that the loop needs no branch.
template <unsigned kDigitBits>
bool decode_digits(std::string_view text, char prefix_letter, HashNumber& number) {
  if (text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == prefix_letter) text.remove_prefix(2);
  number.digits = text.size();
  number.bits = text.size() * kDigitBits;
  unsigned all_digits = 0;
  while (!text.empty()) {
    const std::size_t count = std::min<std::size_t>(text.size(), 64 / kDigitBits);
    std::uint64_t word = 0;
#pragma GCC unroll 8
    for (const unsigned char c : text.substr(text.size() - count)) {
      all_digits |= kDigitValues[c];
      word = (word << kDigitBits) | kDigitValues[c];
    }
    if (number.size < number.words.size()) number.words[number.size++] = word;
    text.remove_suffix(count);
  }
  return all_digits >> kDigitBits == 0;
}

// Multiplies the number by a power of ten and adds the next digits, as many at a time as fit in a word.
bool decode_decimal(std::string_view text, HashNumber& number) {
  number.negative = text.starts_with('-');
  if (number.negative) text.remove_prefix(1);
  if (text.empty() || !std::ranges::all_of(text, [](char c) { return is_digit(c); })) return false;
  number.digits = text.size();
  constexpr std::size_t kDigitsAWord = 19;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, kDigitsAWord);
    text.remove_prefix(digits.size());
    std::uint64_t scale = 1;
    std::uint64_t carry = 0;
    for (const char c : digits) {
      scale *= 10;
      carry = carry * 10 + (c - '0');
    }
    for (std::uint64_t& word : std::span(number.words).first(number.size)) {
      const __uint128_t product = static_cast<__uint128_t>(word) * scale + carry;
      word = static_cast<std::uint64_t>(product);
      carry = static_cast<std::uint64_t>(product >> 64);
    }
    if (carry == 0) continue;
    if (number.size == number.words.size()) {
      number.bits = kMaxBits + 1;
      return true;
    }
    number.words[number.size++] = carry;
  }
  number.bits = number.size == 0 ? 1 : number.size * 64 - std::countl_zero(number.words[number.size - 1]);
  return true;
}

// Takes the standard and the URL-safe alphabet, with or without padding.
bool decode_base64(std::string_view text, HashNumber& number) {
  for (int i = 0; i < 2 && text.ends_with('='); ++i) text.remove_suffix(1);
  const auto in_alphabet = [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '+' || c == '/' ||
           c == '-' || c == '_';
  };
  if (text.empty() || text.size() % 4 == 1 || !std::ranges::all_of(text, in_alphabet)) return false;
  number.digits = text.size() * 6 / 8;
  number.bits = number.digits * 8;
  if (number.bits > kMaxBits) return true;

  std::array<char, kMaxBits / 6 + 1> standard;
  std::ranges::transform(text, standard.begin(), [](char c) { return c == '-' ? '+' : c == '_' ? '/' : c; });
  namespace iterators = boost::archive::iterators;
  iterators::transform_width<iterators::binary_from_base64<const char*>, 8, 6> byte(standard.data());
  number.size = (number.digits + 7) / 8;
  std::fill_n(number.words.begin(), number.size, 0);
  for (std::size_t i = number.digits; i-- > 0; ++byte) {
    number.words[i / 8] |= std::uint64_t{static_cast<unsigned char>(*byte)} << (i % 8 * 8);
  }
  return true;
}

}  // namespace

bool decode_hash(std::string_view text, Encoding encoding, HashNumber& number) {
  number.size = 0;
  number.negative = false;
  if (encoding == Encoding::hex) return decode_digits<4>(text, 'x', number);
  if (encoding == Encoding::binary) return decode_digits<1>(text, 'b', number);
  return encoding == Encoding::decimal ? decode_decimal(text, number) : decode_base64(text, number);
}

std::size_t digits_for(unsigned bits, Encoding encoding) {
  if (encoding == Encoding::hex) return (bits + 3) / 4;
  if (encoding == Encoding::binary) return bits;
  if (encoding == Encoding::base64) return (bits + 7) / 8;
  return static_cast<std::size_t>(std::ceil(bits * std::log10(2.0)));
}

}  // namespace nearjoin::formats
