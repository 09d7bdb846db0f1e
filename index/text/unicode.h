#pragma once

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// What kind a character or a text is. Text must be valid UTF-8.
namespace nearjoin::index {

// All of these take valid UTF-8.

// Returns the code point that starts at `position`, and moves past it.
inline UChar32 next_code_point(std::string_view utf8, std::size_t& position) {
  UChar32 code_point = 0;
  U8_NEXT_UNSAFE(utf8, position, code_point);
  return code_point;
}

// For both of these, a space lies beyond each end of the text.
inline UChar32 code_point_at(std::string_view utf8, std::size_t position) {
  return position == utf8.size() ? ' ' : next_code_point(utf8, position);
}

inline UChar32 code_point_before(std::string_view utf8, std::size_t position) {
  if (position == 0) return ' ';
  U8_BACK_1_UNSAFE(utf8, position);
  return next_code_point(utf8, position);
}

inline std::uint32_t count_code_points(std::string_view utf8) {
  std::uint32_t count = 0;
  for (const char byte : utf8) count += U8_IS_TRAIL(byte) ? 0 : 1;
  return count;
}

// Replaces the contents of `out`.
inline void decode_utf8(std::string_view utf8, std::vector<char32_t>& out) {
  out.clear();
  for (std::size_t position = 0; position < utf8.size();) out.push_back(next_code_point(utf8, position));
}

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

// Raise this with every change to the value that any text is given. Stored text is then derived anew.
inline constexpr unsigned kTextRulesVersion = 2;

// The version of the ICU that is running, such as "72.1". Its tables and dictionaries shape values too.
std::string icu_version();

}  // namespace nearjoin::index
