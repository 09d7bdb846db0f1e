#include "index/text/punctuation.h"

#include <algorithm>

#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

// These two step over a character with its marks, and return the character. Beyond the text lies a space.
UChar32 step_back(std::string_view text, std::size_t& at) {
  while (at > 0) {
    const UChar32 c = code_point_before(text, at);
    at -= U8_LENGTH(c);
    if (!is_mark(c)) return c;
  }
  return ' ';
}

UChar32 step_forward(std::string_view text, std::size_t& at) {
  if (at == text.size()) return ' ';
  const UChar32 c = next_code_point(text, at);
  while (is_mark(code_point_at(text, at))) next_code_point(text, at);
  return c;
}

}  // namespace

bool is_decimal_point(std::string_view text, std::size_t at) {
  return text[at] == '.' && u_isdigit(code_point_at(text, at + 1)) && u_isdigit(code_point_before(text, at));
}

bool joins_letters(std::string_view text, std::size_t at) {
  if (text[at] != '\'' && text[at] != '.') return false;
  std::size_t left = at;
  std::size_t right = at + 1;
  if (!is_letter(step_forward(text, right)) || !is_letter(step_back(text, left))) return false;
  if (text[at] == '\'') return true;
  const UChar32 before = step_back(text, left);
  const UChar32 after = code_point_at(text, right);
  return !is_alphanumeric(before) && !is_alphanumeric(after) && (before == '.' || after == '.');
}

std::size_t count_ending_signs(std::string_view text, std::size_t at) {
  std::size_t left = at;
  if (at == text.size() || (text[at] != '+' && text[at] != '#') || !is_alphanumeric(step_back(text, left)))
    return 0;
  const std::size_t count = std::min(text.find_first_not_of("+#", at), text.size()) - at;
  return count == 1 && needs_spaces(code_point_at(text, at + 1)) ? 0 : count;
}

}  // namespace nearjoin::index
