#include <gtest/gtest.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <random>
#include <regex>

#include "index/text/look_alikes.h"
#include "index/text/normalizer.h"
#include "index/text/words.h"

// The shortcuts for ASCII, beside ICU on the whole text.
namespace nearjoin::index {
namespace {

using Words = std::vector<std::string_view>;

std::string to_utf8(const icu::UnicodeString& text) {
  std::string out;
  return text.toUTF8String(out);
}

// Every ASCII character, often those that the rules single out, and now and then one of every other kind.
std::string random_text(std::mt19937& random, unsigned percent_not_ascii) {
  constexpr std::string_view kCommon = "aaaZ19_...,;:''`\"@+#-  \n\r";
  constexpr std::u32string_view kOthers =
      U"éÉßİǅΣςжאבع٣１가\u1100\u1161あカｶﾞ今天气กาकि’·…。、«€ℹ😀🇩🇪"
      U"\u0301\u0323\u0345\u037e\u3099\u00ad\u00a0\u0085\u200b\u200d\u2003\u202f\u203f\u2028\u3000\ufe0f";
  icu::UnicodeString text;
  for (unsigned size = random() % 24; size > 0; --size) {
    if (random() % 100 < percent_not_ascii) {
      text.append(static_cast<UChar32>(kOthers[random() % kOthers.size()]));
    } else {
      text.append(
          static_cast<UChar32>(random() % 4 == 0 ? random() % 128 : kCommon[random() % kCommon.size()]));
    }
  }
  return to_utf8(text);
}

// A letter that is not ASCII sends its stretch of the text to ICU.
std::string with_accents(std::string_view text) {
  static const std::regex letter("a");
  return std::regex_replace(std::string(text), letter, "á");
}

std::string normalized_by_icu(const std::string& utf8, const TextRules& rules) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* form = rules.ignore_case ? icu::Normalizer2::getNFKDInstance(status)
                                                   : icu::Normalizer2::getNFDInstance(status);
  std::string unified;
  icu::UnicodeString text =
      form->normalize(icu::UnicodeString::fromUTF8(unify_look_alikes(utf8, unified)), status);
  if (rules.ignore_case) text.foldCase();
  icu::UnicodeString kept;
  bool space_is_due = false;
  for (int at = 0; at < text.length(); at = text.moveIndex32(at, 1)) {
    const UChar32 c = text.char32At(at);
    if (rules.ignore_punctuation && u_ispunct(c)) continue;
    if (rules.ignore_spaces && u_isUWhiteSpace(c)) {
      space_is_due = !kept.isEmpty();
      continue;
    }
    if (std::exchange(space_is_due, false)) kept.append(u' ');
    kept.append(c);
  }
  return to_utf8(icu::Normalizer2::getNFCInstance(status)->normalize(kept, status));
}

TEST(AgainstIcu, Words) {
  std::mt19937 random(1);
  Words by_table;
  Words by_icu;
  for (int round = 0; round < 30'000; ++round) {
    const std::string text = random_text(random, round % 2 * 10);
    const std::string accented = with_accents(text);
    find_words(text, by_table);
    find_words(accented, by_icu);
    std::vector<std::string> expected;
    for (const std::string_view word : by_table) expected.push_back(with_accents(word));
    ASSERT_EQ(std::vector<std::string>(by_icu.begin(), by_icu.end()), expected)
        << testing::PrintToString(text);
  }
}

TEST(AgainstIcu, NormalizingForWords) {
  std::mt19937 random(3);
  Normalizer normalizer({.ignore_case = true, .ignore_accents = true, .ignore_punctuation = true},
                        Cut::into_words);
  for (int round = 0; round < 10'000; ++round) {
    const std::string text = random_text(random, 0);
    const std::string by_table(normalizer.normalize(text));
    ASSERT_EQ(normalizer.normalize(with_accents(text)), by_table) << testing::PrintToString(text);
  }
}

TEST(AgainstIcu, Normalizing) {
  std::mt19937 random(2);
  for (unsigned flags = 0; flags < 8; ++flags) {
    const TextRules rules{.ignore_case = (flags & 1) != 0,
                          .ignore_punctuation = (flags & 2) != 0,
                          .ignore_spaces = (flags & 4) != 0};
    Normalizer normalizer(rules, Cut::none);
    for (int round = 0; round < 4000; ++round) {
      std::string text = random_text(random, round % 2 * 30);
      std::erase(text, '#');  // which stays at the end of a word
      ASSERT_EQ(normalizer.normalize(text), normalized_by_icu(text, rules)) << testing::PrintToString(text);
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
