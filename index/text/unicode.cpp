#include "index/text/unicode.h"

#include <unicode/uversion.h>

#include <array>

#include "base/error.h"

namespace nearjoin::index {

bool is_ascii(std::string_view text) {
  char all = 0;
  for (const char byte : text) all |= byte;
  return is_ascii(all);
}

bool is_emoji(UChar32 c) {
  constexpr UChar32 kKeycap = 0x20e3;
  return c == kKeycap || (c > u'®' && c != u'™' && u_hasBinaryProperty(c, UCHAR_EMOJI) != 0);
}

bool needs_spaces(UChar32 c) {
  if (c < 0x80) return is_alphanumeric(c);
  const int kind = u_getIntPropertyValue(c, UCHAR_WORD_BREAK);
  return kind == U_WB_ALETTER || kind == U_WB_HEBREW_LETTER || kind == U_WB_NUMERIC || is_mark(c);
}

bool is_blank(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (!is_white(next_code_point(text, at))) return false;
  }
  return true;
}

void require_success(UErrorCode status) {
  if (U_FAILURE(status)) throw Error(ErrorCode::internal, std::string("ICU failed: ") + u_errorName(status));
}

std::string icu_version() {
  std::array<std::uint8_t, U_MAX_VERSION_LENGTH> version{};
  std::array<char, U_MAX_VERSION_STRING_LENGTH> text{};
  u_getVersion(version.data());
  u_versionToString(version.data(), text.data());
  return text.data();
}

}  // namespace nearjoin::index
