#pragma once

#include <string>
#include <string_view>

namespace nearjoin {

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// The start of a user's text, quoted for a message. It is valid UTF-8, whatever the text holds.
std::string excerpt(std::string_view text);

bool is_utf8(std::string_view text);

// The text is valid UTF-8.
void append_json_string(std::string& out, std::string_view text);

inline constexpr std::string_view kNotUtf8 =
    "the text is not valid UTF-8; convert it from the charset that it was saved in";

}  // namespace nearjoin
