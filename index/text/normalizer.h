#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "index/text/rules.h"

namespace nearjoin::index {

// Putting a run of combining marks in order takes quadratic time. No language comes near this many.
inline constexpr std::size_t kMaxMarksInARow = 1000;

// Normalising never makes more code points than this of one byte.
inline constexpr std::size_t kMaxGrowth = 6;

// Whether a text will be cut into words. Ignored punctuation must then go on dividing them, so it becomes a
// space; otherwise it is deleted.
enum class Cut : std::uint8_t { none, into_words };

// Unifies look-alikes, applies `ignore`, and gives NFC.
class Normalizer {
 public:
  Normalizer(const TextRules& rules, Cut cut) : Normalizer(rules, cut, rules.ignore_punctuation) {}

  // Gives the form in which synonyms are looked for.
  static Normalizer keeping_punctuation(const TextRules& rules, Cut cut) { return {rules, cut, false}; }

  // Whether no more than kMaxMarksInARow marks would come to stand in a row.
  bool accepts(std::string_view text) const;

  // The result is the argument, or lasts until the next call.
  std::string_view normalize(std::string_view text);

 private:
  Normalizer(const TextRules& rules, Cut cut, bool ignore_punctuation);

  std::string_view decompose(std::string_view text);
  std::string_view filter_ascii(std::string_view text);
  std::string_view filter(std::string_view decomposed);
  char punctuation_at(std::string_view text, std::size_t at) const;

  Cut cut_;
  bool ignore_case_;
  bool ignore_accents_;
  bool ignore_punctuation_;
  bool ignore_spaces_;
  char for_punctuation_;           // what most ignored punctuation becomes
  std::array<char, 128> ascii_{};  // what each character becomes
  std::string unified_;
  std::string filtered_;
  std::string folded_;
  std::string normal_;
};

}  // namespace nearjoin::index
