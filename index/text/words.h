#pragma once

#include <string_view>
#include <vector>

// Both replace the contents of `words` with views of the text, in order.
namespace nearjoin::index {

// A word holds a letter, a digit or an emoji. It ends at a Unicode word break, at whitespace, and at all
// punctuation but that of punctuation.h.
void find_words(std::string_view text, std::vector<std::string_view>& words);

void split_at_whitespace(std::string_view text, std::vector<std::string_view>& words);

}  // namespace nearjoin::index
