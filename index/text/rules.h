#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace nearjoin::index {

enum class TokenUnit : std::uint8_t { words, whitespace, chars };

// How text is made comparable: the settings `tokens`, `ignore` and `synonyms`.
struct TextRules {
  TokenUnit unit = TokenUnit::words;
  unsigned shingle = 1;  // units in a token
  bool ignore_case = false;
  bool ignore_accents = false;
  bool ignore_punctuation = false;
  bool ignore_spaces = false;
  std::vector<std::pair<std::string, std::string>> synonyms;  // as given, in order of the word replaced

  bool operator==(const TextRules&) const = default;
};

}  // namespace nearjoin::index
