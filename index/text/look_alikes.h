#pragma once

#include <string>
#include <string_view>

// The differences between texts that a reader cannot see, or does not mind.
namespace nearjoin::index {

// Whether the text is ASCII that unify_look_alikes would leave as it is.
bool is_plain_ascii(std::string_view text);

// Whether the character has no visible form, as a zero-width space or a soft hyphen.
bool is_invisible(char32_t c);

// Whether it is an apostrophe, hyphen or slash other than the ASCII one.
bool is_look_alike(char32_t c);

// Drops the invisible characters, except those that hold an emoji together, and writes every apostrophe,
// hyphen, slash and no-break space as the ASCII one. The result is the argument, or lies in `out`.
std::string_view unify_look_alikes(std::string_view text, std::string& out);

}  // namespace nearjoin::index
