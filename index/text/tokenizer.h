#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "index/text/rules.h"
#include "index/text/unicode.h"

namespace nearjoin::index {

// Applies `tokens` to normalised text. The words of a shingle are joined by one space.
class Tokenizer {
 public:
  explicit Tokenizer(const TextRules& rules) : unit_(rules.unit), shingle_(rules.shingle) {}

  // In order, with repeats.
  template <typename Visit>
  void for_each_token(std::string_view text, const Visit& visit) {
    if (text.empty()) return;
    if (unit_ == TokenUnit::chars) return for_each_run_of_chars(text, visit);
    split(text);
    if (words_.empty()) return;
    const std::size_t width = std::min(shingle_, words_.size());
    for (std::size_t last = width - 1; last < words_.size(); ++last) {
      visit(std::string_view(words_[last + 1 - width].begin(), words_[last].end()));
    }
  }

 private:
  template <typename Visit>
  void for_each_run_of_chars(std::string_view text, const Visit& visit) const {
    std::size_t begin = 0;
    std::size_t end = 0;
    for (std::size_t i = 1; i < shingle_ && end < text.size(); ++i) next_code_point(text, end);
    if (end == text.size()) visit(text);
    for (; end < text.size(); next_code_point(text, begin)) {
      next_code_point(text, end);
      visit(text.substr(begin, end - begin));
    }
  }

  // Sets `words_`. For shingles they lie in `joined_`, so that every shingle is a stretch of it.
  void split(std::string_view text);

  TokenUnit unit_;
  std::size_t shingle_;
  std::vector<std::string_view> words_;
  std::string joined_;
};

}  // namespace nearjoin::index
