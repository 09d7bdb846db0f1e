#pragma once

#include <string_view>
#include <vector>

// Both replace the contents of `words` with views of the text, in order.
namespace nearjoin {

// A word lies between two Unicode word breaks, holds a letter or a digit, and never holds ASCII whitespace.
void find_words(std::string_view text, std::vector<std::string_view>& words);

void split_at_whitespace(std::string_view text, std::vector<std::string_view>& words);

}  // namespace nearjoin
