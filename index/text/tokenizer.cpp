#include "index/text/tokenizer.h"

#include <algorithm>

#include "index/text/unicode.h"
#include "index/text/words.h"

namespace nearjoin {
namespace {

void split_into_code_points(std::string_view text, std::vector<std::string_view>& units) {
  units.clear();
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t begin = at;
    next_code_point(text, at);
    units.emplace_back(text.data() + begin, at - begin);
  }
}

}  // namespace

const std::vector<std::string_view>& Tokenizer::cut(std::string_view text) {
  switch (unit_) {
    case TokenUnit::words:
      find_words(text, tokens_);
      break;
    case TokenUnit::whitespace:
      split_at_whitespace(text, tokens_);
      break;
    case TokenUnit::chars:
      split_into_code_points(text, tokens_);
      break;
  }
  if (shingle_ > 1 && tokens_.size() > 1) {
    if (unit_ != TokenUnit::chars) join_with_spaces();
    widen_to_shingles();
  }
  return tokens_;
}

// Moves the words into one text, of which every shingle is then a stretch.
void Tokenizer::join_with_spaces() {
  joined_.resize(tokens_.back().end() - tokens_.front().begin() + tokens_.size());
  char* out = joined_.data();
  for (std::string_view& word : tokens_) {
    word.copy(out, word.size());
    word = {out, word.size()};
    out += word.size();
    *out++ = ' ';
  }
}

void Tokenizer::widen_to_shingles() {
  const std::size_t more = std::min(shingle_, tokens_.size()) - 1;
  const std::size_t count = tokens_.size() - more;
  for (std::size_t i = 0; i < count; ++i) tokens_[i] = {tokens_[i].begin(), tokens_[i + more].end()};
  tokens_.resize(count);
}

}  // namespace nearjoin
