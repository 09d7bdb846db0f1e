#include "formats/hash/hash_doubts.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "formats/hash/hash_digits.h"

namespace nearjoin::formats {
namespace {

constexpr std::size_t kDigitsOf64Bits = 16;
constexpr std::size_t kDigitsOf32Bits = 8;
constexpr std::size_t kDigitsOf16Bits = 4;
// So many random hex digits lack a letter once in 40 billion times.
constexpr std::size_t kConvincingDigits = 48;

bool is_decimal(std::string_view text) { return std::ranges::all_of(text, is_digit); }

bool looks_like_a_hash(std::string_view word, bool may_be_short) {
  if (word.starts_with('-')) word.remove_prefix(1);
  HashNumber number;
  return decode_hash(word, Encoding::hex, number) && number.digits >= (may_be_short       ? kDigitsOf16Bits
                                                                       : is_decimal(word) ? kDigitsOf64Bits
                                                                                          : kDigitsOf32Bits);
}

}  // namespace

HashDoubts::HashDoubts(std::optional<unsigned> bits, std::optional<Encoding> encoding, bool are_lines)
    : may_be_decimal_(!encoding), may_be_second_(are_lines) {
  if (bits) full_digits_ = digits_for(*bits, encoding.value_or(Encoding::hex));
}

void HashDoubts::weigh(const RawRow& row) {
  const std::string_view text = trimmed(row.value.text);
  if (row.value.kind != RawValue::Kind::text || text.empty()) return;
  if (text.size() > longest_) {
    longest_ = text.size();
    longest_row_ = {row.line, excerpt(text)};
  }

  may_be_decimal_ &= is_decimal(text);
  any_padded_ |= text.size() > 1 && text[0] == '0';
  const std::string_view number = text.substr(std::min(text.find_first_not_of('0'), text.size()));
  if (may_be_decimal_ && telling_digits_ < kConvincingDigits && number.size() > 1 &&
      numbers_.emplace(number).second)
    telling_digits_ += number.size() - std::ranges::count(number, '0');

  const bool may_be_an_id = text.size() < (is_decimal(text) ? kDigitsOf64Bits : kDigitsOf32Bits);
  may_be_second_ &= may_be_an_id && text.size() != full_digits_;
  if (!may_be_second_) return;
  ++rows_;
  // After numbers that count the rows, even a short word of digits is most likely the hash.
  std::uint64_t count = 0;
  const bool is_number = std::from_chars(text.begin(), text.end(), count).ptr == text.end() && !any_padded_;
  counts_rows_ &= is_number && (rows_ == 1 || count > last_count_);
  last_count_ = count;
  const std::string_view later = hash_among(row.id.text);
  if (const auto short_one = hash_among(row.id.text, /*may_be_short=*/true);
      counts_rows_ && short_one.size() > text.size()) {
    if (rows_with_a_short_hash_++ == 0) first_short_hash_ = {row.line, hash_comes_first(short_one)};
  }
  if (later.size() > text.size() && rows_with_a_later_hash_++ == 0)
    first_later_hash_ = {row.line, hash_comes_first(later)};
}

// A few hashes may lack letters by chance, but then they are padded with zeros or about as long as a hash.
bool HashDoubts::seem_decimal() const {
  if (!may_be_decimal_) return false;
  if (telling_digits_ >= kConvincingDigits) return true;
  if (!full_digits_)
    return longest_ > kDigitsOf64Bits || (!any_padded_ && longest_ > 2 && longest_ < kDigitsOf64Bits);
  return !any_padded_ && longest_ > 4 && longest_ + 1 < *full_digits_ &&
         (telling_digits_ > 1 || longest_ > kDigitsOf32Bits);
}

std::optional<RowError> HashDoubts::misreading() const {
  if (may_be_second_ && 2 * rows_with_a_later_hash_ > rows_) return first_later_hash_;
  if (may_be_second_ && counts_rows_ && rows_with_a_short_hash_ > std::max<std::uint64_t>(rows_ / 2, 1))
    return first_short_hash_;
  if (!seem_decimal()) return std::nullopt;
  return RowError{
      longest_row_.line,
      fmt::format("the hashes hold only decimal digits, as {} does; say how they are written with "
                  "⟦encoding=decimal⟧, ⟦encoding=binary⟧ or ⟦encoding=hex⟧",
                  longest_row_.message)};
}

std::string_view hash_among(std::string_view words, bool may_be_short) {
  while (!(words = trimmed(words)).empty()) {
    const std::string_view word(words.begin(), std::ranges::find_if(words, is_space));
    if (looks_like_a_hash(word, may_be_short)) return word;
    words.remove_prefix(word.size());
  }
  return {};
}

std::string hash_comes_first(std::string_view hash) {
  return fmt::format(
      "{} looks like the hash, but on a line the hash comes first, before its id; swap them or, if tabs "
      "divide them, read a table with ⟦header=none⟧, ⟦id_field=1⟧ and ⟦value_field=2⟧",
      excerpt(hash));
}

}  // namespace nearjoin::formats
