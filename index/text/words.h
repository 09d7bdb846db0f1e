#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

// Both replace the contents of `words` with views of the text, in order.
namespace nearjoin::index {

// The punctuation that is part of a word. All other punctuation stands between words. Each function takes a
// text and the position of a character in it.

// As in `3.14`.
bool is_decimal_point(std::string_view text, std::size_t at);

// Whether it is an apostrophe between letters, as in `it's`, or a dot between initials, as in `U.S.A.`.
bool joins_letters(std::string_view text, std::size_t at);

// How many `+` and `#` from here on end the word before them, as in `C++`. A single one that leads straight
// to the next word, as in `salt+pepper`, only divides the two.
std::size_t count_ending_signs(std::string_view text, std::size_t at);

// A word holds a letter, a digit or an emoji. It ends at a Unicode word break, at whitespace, and at all
// punctuation but the few marks that words.cpp allows inside a word.
void find_words(std::string_view text, std::vector<std::string_view>& words);

void split_at_whitespace(std::string_view text, std::vector<std::string_view>& words);

}  // namespace nearjoin::index
