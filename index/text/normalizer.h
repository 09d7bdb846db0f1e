#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "index/text/rules.h"

namespace nearjoin {

// Putting a run of combining marks in order takes quadratic time. No language comes near this many.
inline constexpr std::size_t kMaxMarksInARow = 1000;

// NFC and case folding together never make more code points than this of one byte.
inline constexpr std::size_t kMaxGrowth = 3;

// Applies `ignore`, and gives NFC.
class Normalizer {
 public:
  explicit Normalizer(const TextRules& rules);

  // Whether no more than kMaxMarksInARow marks would come to stand in a row.
  bool accepts(std::string_view text) const;

  // The result is the argument, or lasts until the next call.
  std::string_view normalize(std::string_view text);

 private:
  std::string_view filter(std::string_view decomposed);

  bool ignore_case_;
  bool ignore_accents_;
  bool ignore_punctuation_;
  bool ignore_spaces_;
  std::array<char, 128> ascii_{};  // what each character becomes
  std::string filtered_;
  std::string folded_;
  std::string normal_;
};

}  // namespace nearjoin
