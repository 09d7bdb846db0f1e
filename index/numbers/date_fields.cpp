// ICU knows the digits of all scripts, and the names of months and weekdays. Its date formats each read one
// pattern in one language, so the text is cut into words here, and each is looked up.

#include "index/numbers/date_fields.h"

#include <unicode/dtfmtsym.h>
#include <unicode/regex.h>

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <utility>

#include "base/text.h"
#include "index/text/unicode.h"

namespace nearjoin::index {
namespace {

using Symbols = icu::DateFormatSymbols;

icu::UnicodeString utf16(std::string_view text) {
  return icu::UnicodeString::fromUTF8({text.data(), static_cast<std::int32_t>(text.size())});
}

// What a word of a date can be. Some are both, as "mar" is March and a Spanish Tuesday.
struct Word {
  unsigned month = 0;
  bool may_be_skipped = false;
};
using Vocabulary = std::map<icu::UnicodeString, Word>;

// Of two languages that give one name to different months, the earlier is heard.
Vocabulary make_vocabulary() {
  Vocabulary words;
  const auto entry = [&](icu::UnicodeString name) -> Word& {
    return words[name.foldCase().findAndReplace(u".", u"")];
  };
  for (const char* language : {"en", "en_GB", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi",
                               "pl", "cs",    "ro", "hu", "el", "ru", "uk", "tr", "id", "ar", "hi"}) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Locale locale(language);  // a bare name would be taken for that of a calendar
    const Symbols symbols(locale, status);
    require_success(status);
    for (const auto context : {Symbols::FORMAT, Symbols::STANDALONE}) {
      for (const auto width : {Symbols::WIDE, Symbols::ABBREVIATED}) {
        std::int32_t count = 0;
        const icu::UnicodeString* names = symbols.getMonths(count, context, width);
        for (std::int32_t i = 0; i < count; ++i) {
          if (Word& word = entry(names[i]); word.month == 0) word.month = i + 1;
        }
        names = symbols.getWeekdays(count, context, width);
        for (const auto& name : std::span(names, count)) entry(name).may_be_skipped = true;
      }
    }
  }
  for (const char16_t* filler : {u"st", u"nd", u"rd", u"th", u"the", u"of", u"er", u"de", u"del", u"г", u"年",
                                 u"月", u"日", u"년", u"월", u"일"})
    entry(filler).may_be_skipped = true;
  return words;
}

const Word* word_named(std::string_view name) {
  static const Vocabulary words = make_vocabulary();
  const auto found = words.find(utf16(name).foldCase());
  return found == words.end() ? nullptr : &found->second;
}

bool is_separator(UChar32 c) {
  return c == '-' || c == '/' || c == '.' || c == ',' || c == '\'' || c == U'’' || c == U'،' || is_white(c) ||
         u_hasBinaryProperty(c, UCHAR_DASH) != 0 || u_charType(c) == U_FORMAT_CHAR;
}

// 20240304 has its year first, and 04032024 has it last. No month is 19 or 20, so the two never meet.
DateFields split_compact(unsigned number) {
  const unsigned middle = number / 100 % 100;
  if (middle == 19 || middle == 20)
    return {{{number / 1'000'000, 2}, {number / 10'000 % 100, 2}, {number % 10'000, 4}}};
  return {{{number / 10'000, 4}, {middle, 2}, {number % 100, 2}}};
}

std::optional<DateFields> fields_of_bare_date(std::string_view text) {
  constexpr std::size_t kCompactDigits = 8;
  DateFields fields;
  std::size_t count = 0;
  bool may_be_a_weekday = false;  // the first field
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = at;
    const UChar32 first = next_code_point(text, at);
    DateField field;
    if (const int digit = u_charDigitValue(first); digit >= 0) {
      field = {static_cast<unsigned>(digit), 1};
      for (; u_isdigit(code_point_at(text, at)) != 0; ++field.digits)
        field.number = field.number * 10 + u_charDigitValue(next_code_point(text, at));
    } else if (is_letter(first)) {
      while (is_letter(code_point_at(text, at)) || is_mark(code_point_at(text, at)))
        next_code_point(text, at);
      const Word* word = word_named(text.substr(start, at - start));
      if (word == nullptr) return std::nullopt;
      if (word->month == 0) continue;
      if (count == 0) may_be_a_weekday = word->may_be_skipped;
      field.number = word->month;
    } else if (is_separator(first) && start > 0) {
      continue;
    } else {
      return std::nullopt;
    }
    if (count == fields.size()) {
      if (!std::exchange(may_be_a_weekday, false)) return std::nullopt;
      fields = {fields[1], fields[2]};
      --count;
    }
    fields[count++] = field;
  }
  if (count == 1 && fields[0].digits == kCompactDigits) return split_compact(fields[0].number);
  return count == fields.size() ? std::optional(fields) : std::nullopt;
}

// Tells the usual timestamps, such as 2024-02-28T10:15:00Z, without the cost of a regular expression.
bool is_plain_timestamp(std::string_view text) {
  return text.size() >= 16 && (text[10] == 'T' || text[10] == ' ') && text[13] == ':' && is_digit(text[12]) &&
         text.substr(11, 2) < "24" && text[14] < '6' &&
         text.find_first_not_of("0123456789:.+-Z", 11) == std::string_view::npos;
}

constexpr const char16_t* kTimeOfDay =
    uR"(
    (?: (?: (?<=\d)T | (?<=\d{4}):(?=\d\d:\d\d:) | \b(?:(?:at|à|um)\s+)? )  # what leads up to the hour
        (?! 2[5-9] | [3-9]\d ) \d\d?
        (?: :(?![6-9])\d\d (?: :\d\d (?:[.,]\d+)? )?                        # 10:15:00.5
          | (?: \.\d\d\.\d\d (?:\.\d+)? )? (?=\s?[ap]\.?m) )                # 10.15.00 AM, or 3pm
        (?: \s?[ap]\.?m\b\.? )?
      | (?<=\d{8}) T \d{4} (?:\d\d)? | (?<=^\d{8}) \d{6} \b )               # in a compact date
    (?: \s? (?: (?: Z | UTC | MSK | Uhr | (?-i:[A-Z]{1,3}T) ) \b            # the zone, in up to three ways
              | [+\-]\d\d? (?: :?\d\d )? | [a-z]+/[a-z][\w/]* | \([^)]*\) | \[[^\]]*\] ) ){0,3})";

std::string without_time(std::string_view text) {
  static const std::unique_ptr<const icu::RegexPattern> time = [] {
    UErrorCode status = U_ZERO_ERROR;
    std::unique_ptr<const icu::RegexPattern> pattern(
        icu::RegexPattern::compile(kTimeOfDay, UREGEX_COMMENTS | UREGEX_CASE_INSENSITIVE, status));
    require_success(status);
    return pattern;
  }();
  UErrorCode status = U_ZERO_ERROR;
  const icu::UnicodeString whole = utf16(text);
  const std::unique_ptr<icu::RegexMatcher> matcher(time->matcher(whole, status));
  require_success(status);
  std::string rest;
  matcher->replaceFirst(u" ", status).toUTF8String(rest);
  require_success(status);
  return rest;
}

}  // namespace

std::optional<DateFields> date_fields_in(std::string_view text) {
  if (const auto fields = fields_of_bare_date(is_plain_timestamp(text) ? text.substr(0, 10) : text))
    return fields;
  return fields_of_bare_date(trimmed(without_time(text)));
}

}  // namespace nearjoin::index
