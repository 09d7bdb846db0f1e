#include "formats/hash/hash_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/text.h"

namespace nearjoin::formats {
namespace {

using Kind = RawValue::Kind;

static_assert(std::endian::native == std::endian::little);

bool looks_rounded(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && is_digit(text.front()) && is_digit(text.back()) &&
         text.find_first_not_of("0123456789.,eE+") == std::string_view::npos &&
         text.find_first_of(".+") != std::string_view::npos;
}

std::string why_unreadable(Kind kind, std::string_view text, Encoding encoding) {
  if (kind == Kind::other) return "a hash is a JSON string or integer, not " + excerpt(text);
  if (kind == Kind::real || looks_rounded(text)) {
    return fmt::format(
        "{} is a floating-point number: a spreadsheet or JavaScript has rounded the hash; export it again as "
        "text",
        excerpt(text));
  }
  if (text.find_first_of(",;") != std::string_view::npos) {
    return excerpt(text) +
           " is not a hash; for a table, name the column with ⟦value_field⟧; on a line, a space or a tab "
           "comes between the hash and its id";
  }
  return fmt::format(
      "{} is not {}; if hashes are written another way, set ⟦encoding⟧ to one of: {}; to compare text, set "
      "⟦metric⟧",
      excerpt(text), kEncodingNames[static_cast<std::size_t>(encoding)], fmt::join(kEncodingNames, ", "));
}

}  // namespace

HashParser::HashParser(std::optional<unsigned> bits, std::optional<Encoding> encoding)
    : bits_(bits.value_or(0)), encoding_(encoding.value_or(Encoding::hex)) {}

std::string_view HashParser::parse(const RawValue& value, std::string& problem) {
  const std::string_view text = trimmed(value.text);
  if (text.empty()) return {};

  const bool integer = value.kind == Kind::integer;
  const Encoding encoding = integer ? Encoding::decimal : encoding_;
  if ((!integer && value.kind != Kind::text) || !decode_hash(text, encoding, number_)) {
    problem = why_unreadable(value.kind, text, encoding);
    return {};
  }
  if (number_.bits > kMaxBits) {
    problem = fmt::format("{} is too long: a hash has at most {} bits", excerpt(text), kMaxBits);
    return {};
  }
  if ((integer || number_.negative) && std::max<std::size_t>(number_.bits, bits_) > 64) {
    problem = fmt::format("{}: {} serves hashes of up to 64 bits; send wider ones as strings of hex digits",
                          excerpt(text), integer ? "a JSON integer" : "a negative number");
    return {};
  }

  bits_needed_ = std::max(bits_needed_, number_.negative ? 64 : static_cast<unsigned>(number_.bits));
  if (bits_ == 0) bits_ = bits_needed_;
  if (bits_ > 64 && number_.digits * 2 <= digits_for(bits_, encoding)) {
    problem =
        fmt::format("{} is too short for {} bits; it looks like another kind of hash", excerpt(text), bits_);
    return {};
  }
  if (!fit_to_width()) {
    problem = fmt::format("{} does not fit in {} bits; check ⟦bits⟧ and ⟦encoding⟧", excerpt(text), bits_);
    return {};
  }
  return {reinterpret_cast<const char*>(number_.words.data()), words_for(bits_) * sizeof(std::uint64_t)};
}

// Makes the number a code. Zeros may pad a hash to whole words; any more belong to a wider kind of hash.
bool HashParser::fit_to_width() {
  const std::size_t words = words_for(bits_);
  if (number_.size > words) return false;
  for (std::size_t i = number_.size; i < words; ++i) number_.words[i] = 0;
  std::uint64_t& top = number_.words[words - 1];
  const std::uint64_t mask = ~std::uint64_t{0} >> (words * 64 - bits_);
  if (!number_.negative) return top <= mask;
  if (top > mask / 2 + 1) return false;
  top = -top & mask;
  return true;
}

void append_hex(std::string& out, std::string_view code, unsigned bits) {
  std::size_t digit = digits_for(bits, Encoding::hex);
  std::size_t at = out.size();
  out.resize(at + digit);
  while (digit-- > 0) {
    out[at++] = "0123456789abcdef"[(static_cast<unsigned char>(code[digit / 2]) >> (digit % 2 * 4)) & 0xF];
  }
}

}  // namespace nearjoin::formats
