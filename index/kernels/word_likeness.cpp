#include "index/kernels/word_likeness.h"

#include <algorithm>

#include "base/text.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kLongestWord = 64;  // in bytes; longer ones are only ever equal

// As "aw110" is in "vgnaw110j", and "12" is not in "112".
bool holds_code(std::string_view word, std::string_view code) {
  for (std::size_t at = word.find(code); at != std::string_view::npos; at = word.find(code, at + 1)) {
    const std::size_t end = at + code.size();
    const bool cuts_a_number = (at > 0 && is_digit(word[at - 1]) && is_digit(code.front())) ||
                               (end < word.size() && is_digit(word[end]) && is_digit(code.back()));
    if (!cuts_a_number && (code.size() >= 3 || at == 0 || end == word.size())) return true;
  }
  return false;
}

// As "blvd" does "boulevard".
bool abbreviates(std::string_view letters, std::string_view word) {
  if (letters.front() != word.front()) return false;
  for (const char c : word) {
    if (!letters.empty() && letters.front() == c) letters.remove_prefix(1);
  }
  return letters.empty();
}

}  // namespace

bool has_digit(std::string_view word) { return std::ranges::any_of(word, is_digit); }

unsigned WordLikeness::percent(std::string_view one, std::string_view other) {
  if (std::max(one.size(), other.size()) > kLongestWord) return 0;
  auto shorter = std::pair(count_code_points(one), one);
  auto longer = std::pair(count_code_points(other), other);
  if (longer < shorter) std::swap(shorter, longer);
  const auto [length, part] = shorter;
  const auto [whole_length, whole] = longer;

  if (has_digit(part)) return !holds_code(whole, part) ? 0 : length >= 4 ? 80 : 60;
  if (length >= 3 && whole_length >= 4 && whole_length - length <= 2) {
    pattern_.assign(part);
    if (const auto edits = pattern_.distance(whole, length >= 7 ? 2 : 1)) return edits == 1 ? 85 : 70;
  }
  if (length >= 4 && whole.find(part) != std::string_view::npos) return 75;
  const bool may_abbreviate = length <= 4 && is_ascii(part) && !has_digit(whole);
  if (whole.starts_with(part) || (may_abbreviate && abbreviates(part, whole))) return length == 1 ? 50 : 70;
  return 0;
}

}  // namespace nearjoin::index
