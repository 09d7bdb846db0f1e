#include "index/text/words.h"

#include <unicode/brkiter.h>
#include <unicode/utext.h>

#include <array>
#include <cstdint>
#include <memory>

#include "index/text/unicode.h"

namespace nearjoin {
namespace {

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

bool has_letter_or_digit(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if ((U_GET_GC_MASK(next_code_point(text, at)) & (U_GC_L_MASK | U_GC_N_MASK)) != 0) return true;
  }
  return false;
}

void append_words_by_icu(std::string_view text, std::vector<std::string_view>& words) {
  Breaks breaks(text);
  for (std::size_t begin = 0; begin < text.size();) {
    const std::string_view segment = text.substr(begin, breaks.next() - begin);
    if (has_letter_or_digit(segment)) words.push_back(segment);
    begin += segment.size();
  }
}

// What a byte does in a word.
constexpr std::uint8_t kLetter = 1;
constexpr std::uint8_t kDigit = 2;
constexpr std::uint8_t kInWord = 4;  // sticks to every other such byte
constexpr std::uint8_t kAlphanumeric = 8;
constexpr unsigned kJoinsShift = 4;  // kLetter or kDigit, so shifted: sticks only between two of those
constexpr std::uint8_t kWhite = 64;
constexpr std::uint8_t kNotAscii = 128;

using Roles = std::array<std::uint8_t, 256>;

// ICU is asked, since its versions differ over `:` and `@`.
Roles ask_roles() {
  const auto unbroken = [](std::initializer_list<char> text) {
    return Breaks({text.begin(), text.size()}).next() == text.size();
  };
  Roles roles{};
  roles.fill(kNotAscii);
  for (UChar32 code = 0; code < 0x80; ++code) {
    const char c = static_cast<char>(code);
    std::uint8_t role = is_white(code) ? kWhite : 0;
    if (unbroken({'a', c})) {
      role |= kInWord;
      if (unbroken({'a', '.', c})) role |= kLetter;
      if (unbroken({'1', '.', c})) role |= kDigit;
      if (u_isalnum(code)) role |= kAlphanumeric;
    } else {
      if (unbroken({'a', c, 'a'})) role |= kLetter << kJoinsShift;
      if (unbroken({'1', c, '1'})) role |= kDigit << kJoinsShift;
    }
    roles[code] = role;
  }
  return roles;
}

}  // namespace

// A table finds the words of ASCII. A stretch between whitespace that holds anything else goes to ICU whole.
void find_words(std::string_view text, std::vector<std::string_view>& words) {
  static const Roles roles = ask_roles();
  const char* const end = text.data() + text.size();
  const auto role = [&](const char* at) { return roles[static_cast<unsigned char>(*at)]; };
  const auto joins = [&](const char* at) {
    return end - at > 1 && (role(at) >> kJoinsShift & role(at - 1) & role(at + 1) & (kLetter | kDigit)) != 0;
  };
  words.clear();
  for (const char* at = text.data(); at != end;) {
    const char* begin = at;
    if ((role(at) & kInWord) != 0) {
      std::uint8_t seen = role(at);
      do {
        for (++at; at != end && (role(at) & kInWord) != 0; ++at) seen |= role(at);
      } while (joins(at));
      if ((seen & kAlphanumeric) != 0) words.emplace_back(begin, at);
    } else if (role(at) == kNotAscii) {
      while (begin != text.data() && role(begin - 1) != kWhite) --begin;
      while (at != end && role(at) != kWhite) ++at;
      while (!words.empty() && words.back().data() >= begin) words.pop_back();
      append_words_by_icu({begin, at}, words);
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

}  // namespace nearjoin
