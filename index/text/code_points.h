#pragma once

#include <unicode/utf8.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

// All of these take valid UTF-8.
namespace nearjoin::index {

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

}  // namespace nearjoin::index
