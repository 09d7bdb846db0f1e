#include "index/text/unicode.h"

#include "index/error.h"

namespace nearjoin {

bool is_ascii(std::string_view text) {
  char all = 0;
  for (const char byte : text) all |= byte;
  return is_ascii(all);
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

}  // namespace nearjoin
