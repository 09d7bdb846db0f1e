#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/text/rules.h"

namespace nearjoin {

// Applies `tokens` to normalised text. The words of a shingle are joined by one space.
class Tokenizer {
 public:
  explicit Tokenizer(const TextRules& rules) : unit_(rules.unit), shingle_(rules.shingle) {}

  // In order, with repeats. They last until the next call, and no longer than the text.
  const std::vector<std::string_view>& cut(std::string_view text);

 private:
  void join_with_spaces();
  void widen_to_shingles();

  TokenUnit unit_;
  std::size_t shingle_;
  std::vector<std::string_view> tokens_;
  std::string joined_;
};

}  // namespace nearjoin
