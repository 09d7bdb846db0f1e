#pragma once

#include <cstddef>
#include <string_view>

// The punctuation that is part of a word. All other punctuation stands between words. Each function takes a
// text and the position of a character in it.
namespace nearjoin::index {

// As in `3.14`.
bool is_decimal_point(std::string_view text, std::size_t at);

// Whether it is an apostrophe between letters, as in `it's`, or a dot between initials, as in `U.S.A.`.
bool joins_letters(std::string_view text, std::size_t at);

// How many `+` and `#` from here on end the word before them, as in `C++`. A single one that leads straight
// to the next word, as in `salt+pepper`, only divides the two.
std::size_t count_ending_signs(std::string_view text, std::size_t at);

}  // namespace nearjoin::index
