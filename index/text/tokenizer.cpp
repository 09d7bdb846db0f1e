#include "index/text/tokenizer.h"

#include "index/text/words.h"

namespace nearjoin::index {

void Tokenizer::split(std::string_view text) {
  if (unit_ == TokenUnit::words) {
    find_words(text, words_);
  } else {
    split_at_whitespace(text, words_);
  }
  if (shingle_ == 1) return;
  joined_.resize(text.size() + words_.size());
  char* out = joined_.data();
  for (std::string_view& word : words_) {
    word.copy(out, word.size());
    word = {out, word.size()};
    out += word.size();
    *out++ = ' ';
  }
}

}  // namespace nearjoin::index
