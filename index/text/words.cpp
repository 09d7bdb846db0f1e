#include "index/text/words.h"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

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

// ICU's word breaks in one text, which must outlive this. A thread has one at a time.
class Breaks {
 public:
  explicit Breaks(std::string_view text) {
    UErrorCode status = U_ZERO_ERROR;
    thread_local std::unique_ptr<icu::BreakIterator> shared;
    if (!shared) shared.reset(icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
    require_success(status);
    iterator_ = shared.get();
    UText view = UTEXT_INITIALIZER;
    utext_openUTF8(&view, text.data(), static_cast<std::int64_t>(text.size()), &status);
    iterator_->setText(&view, status);
    utext_close(&view);
    require_success(status);
  }

  std::size_t next() { return iterator_->next(); }

 private:
  icu::BreakIterator* iterator_;
};

bool is_inside_a_word(std::string_view text, std::size_t at) {
  return joins_letters(text, at) || is_decimal_point(text, at);
}

// ICU leaves more inside a word than we do, such as the `_` of `a_b`, so its segments are divided further.
void append_words_by_icu(std::string_view text, std::vector<std::string_view>& words) {
  Breaks breaks(text);
  std::size_t begin = 0;
  bool is_word = false;
  const auto finish = [&](std::size_t end, std::size_t next_begin) {
    if (is_word) words.push_back(text.substr(begin, end - begin + count_ending_signs(text, end)));
    begin = next_begin;
    is_word = false;
  };
  for (std::size_t at = 0; at < text.size(); finish(at, at)) {
    for (const std::size_t segment_end = breaks.next(); at < segment_end;) {
      const std::size_t here = at;
      const UChar32 c = next_code_point(text, at);
      if (is_alphanumeric(c) || is_emoji(c)) {
        is_word = true;
      } else if (is_white(c) || (u_ispunct(c) && !is_inside_a_word(text, here))) {
        finish(here, at);
      }
    }
  }
}

enum class Role : std::uint8_t { between_words, in_word, may_join, may_end_word, white, not_ascii };

constexpr std::array<Role, 256> kRoles = [] {
  std::array<Role, 256> roles{};
  for (UChar32 c = 0; c < 256; ++c) {
    roles[c] = c >= 0x80               ? Role::not_ascii
               : is_alphanumeric(c)    ? Role::in_word
               : is_white(c)           ? Role::white
               : c == '\'' || c == '.' ? Role::may_join
               : c == '+' || c == '#'  ? Role::may_end_word
                                       : Role::between_words;
  }
  return roles;
}();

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

// A table finds the words of ASCII. A stretch between whitespace that holds anything else goes to ICU whole.
void find_words(std::string_view text, std::vector<std::string_view>& words) {
  const auto role = [&](std::size_t at) {
    return at == text.size() ? Role::white : kRoles[static_cast<unsigned char>(text[at])];
  };
  words.clear();
  for (std::size_t at = 0; at < text.size();) {
    std::size_t begin = at;
    if (role(at) == Role::in_word) {
      do {
        ++at;
        while (role(at) == Role::in_word) ++at;
      } while (role(at) == Role::may_join && role(at + 1) == Role::in_word && is_inside_a_word(text, at));
      if (role(at) == Role::may_end_word) at += count_ending_signs(text, at);
      words.emplace_back(text.data() + begin, at - begin);
    } else if (role(at) == Role::not_ascii) {
      while (begin > 0 && role(begin - 1) != Role::white) --begin;
      while (role(at) != Role::white) ++at;
      while (!words.empty() && words.back().data() >= text.data() + begin) words.pop_back();
      append_words_by_icu(text.substr(begin, at - begin), words);
    } else {
      ++at;
    }
  }
}

void split_at_whitespace(std::string_view text, std::vector<std::string_view>& words) {
  words.clear();
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = at;
    if (!is_white(next_code_point(text, at))) continue;
    if (end > begin) words.push_back(text.substr(begin, end - begin));
    begin = at;
  }
  if (begin < text.size()) words.push_back(text.substr(begin));
}

}  // namespace nearjoin::index
