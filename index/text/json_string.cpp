#include "index/text/json_string.h"

#include <algorithm>

namespace nearjoin {

void append_json_string(std::string_view text, std::string& out) {
  constexpr std::string_view kNamed = "\n\t\r\"\\";
  constexpr std::string_view kNames = "ntr\"\\";
  constexpr std::string_view kHex = "0123456789abcdef";
  const auto needs_escape = [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; };
  out += '"';
  while (true) {
    const std::size_t plain = std::find_if(text.begin(), text.end(), needs_escape) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    const char c = text[plain];
    text.remove_prefix(plain + 1);
    out += '\\';
    if (const std::size_t named = kNamed.find(c); named != std::string_view::npos) {
      out += kNames[named];
    } else {
      out += {'u', '0', '0', kHex[c / 16], kHex[c % 16]};
    }
  }
  out += '"';
}

}  // namespace nearjoin
