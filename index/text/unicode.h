#pragma once

#include <unicode/uchar.h>

#include <string_view>

#include "index/text/code_points.h"

// What kind a character or a text is. Text must be valid UTF-8.
namespace nearjoin::index {

constexpr bool is_ascii(char byte) { return static_cast<unsigned char>(byte) < 0x80; }
bool is_ascii(std::string_view text);

constexpr bool is_white(UChar32 c) {
  return c < 0x80 ? c == ' ' || (c >= '\t' && c <= '\r') : u_isUWhiteSpace(c) != 0;
}
inline bool is_mark(UChar32 c) { return c >= 0x80 && (U_GET_GC_MASK(c) & U_GC_M_MASK) != 0; }
constexpr bool is_letter(UChar32 c) {
  return c < 0x80 ? (c | 0x20) >= 'a' && (c | 0x20) <= 'z' : u_isalpha(c) != 0;
}
constexpr bool is_alphanumeric(UChar32 c) {
  return c < 0x80 ? is_letter(c) || (c >= '0' && c <= '9')
                  : (U_GET_GC_MASK(c) & (U_GC_L_MASK | U_GC_N_MASK)) != 0;
}

// Unicode counts digits and the signs ©, ® and ™ as emoji too, but this does not.
bool is_emoji(UChar32 c);

// Whether it is part of a word in a script that sets words apart with spaces, as Chinese and Thai do not.
bool needs_spaces(UChar32 c);

bool is_blank(std::string_view text);

// Throws `internal` if ICU failed, which it does only for want of memory or of its data.
void require_success(UErrorCode status);

}  // namespace nearjoin::index
