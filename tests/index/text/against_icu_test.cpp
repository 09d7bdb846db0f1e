#include <gtest/gtest.h>
#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <memory>
#include <random>

#include "index/text/normalizer.h"
#include "index/text/words.h"

// The shortcuts for ASCII, beside ICU on the whole text.
namespace nearjoin {
namespace {

using Words = std::vector<std::string_view>;

std::string to_utf8(const icu::UnicodeString& text) {
  std::string out;
  return text.toUTF8String(out);
}

// Every ASCII character, often those that the rules single out, and now and then one of every other kind.
std::string random_text(std::mt19937& random, unsigned percent_not_ascii) {
  constexpr std::string_view kCommon = "aZ19_.,;:'\"@-  \n\r";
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

std::vector<std::string> words_by_icu(icu::BreakIterator& breaks, const std::string& utf8) {
  const icu::UnicodeString text = icu::UnicodeString::fromUTF8(utf8);
  breaks.setText(text);
  std::vector<std::string> words;
  for (int begin = 0, end = 0; (end = breaks.next()) != icu::BreakIterator::DONE; begin = end) {
    bool is_word = false;
    for (int at = begin; at < end; ++at) {
      is_word |= (U_GET_GC_MASK(text.char32At(at)) & (U_GC_L_MASK | U_GC_N_MASK)) != 0;
    }
    const std::string word = to_utf8(text.tempSubStringBetween(begin, end));
    if (is_word) words.push_back(word.substr(word.find_last_of(" \t") + 1));
  }
  return words;
}

std::string normalized_by_icu(const std::string& utf8, const TextRules& rules) {
  UErrorCode status = U_ZERO_ERROR;
  icu::UnicodeString text =
      icu::Normalizer2::getNFDInstance(status)->normalize(icu::UnicodeString::fromUTF8(utf8), status);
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
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createWordInstance(icu::Locale::getRoot(), status));
  std::mt19937 random(1);
  Words words;
  for (const unsigned percent_not_ascii : {0, 5, 50}) {
    for (int round = 0; round < 20'000; ++round) {
      const std::string text = random_text(random, percent_not_ascii);
      find_words(text, words);
      ASSERT_EQ(std::vector<std::string>(words.begin(), words.end()), words_by_icu(*breaks, text))
          << testing::PrintToString(text);
    }
  }
}

TEST(AgainstIcu, Normalizing) {
  std::mt19937 random(2);
  for (unsigned flags = 0; flags < 8; ++flags) {
    const TextRules rules{.ignore_case = (flags & 1) != 0,
                          .ignore_punctuation = (flags & 2) != 0,
                          .ignore_spaces = (flags & 4) != 0};
    Normalizer normalizer(rules);
    for (int round = 0; round < 4000; ++round) {
      const std::string text = random_text(random, round % 2 * 30);
      ASSERT_EQ(normalizer.normalize(text), normalized_by_icu(text, rules)) << testing::PrintToString(text);
    }
  }
}

}  // namespace
}  // namespace nearjoin
