#include "formats/json/json_text.h"

#include <algorithm>

#include "base/text.h"
#include "formats/bytes/window.h"

namespace nearjoin::formats {
namespace {

using End = JsonExtent::End;

// Past this depth a row that spans lines is taken for a pile of unclosed rows. That bounds how often a byte
// is scanned when one line after another is broken.
constexpr std::size_t kMaxDepthAcrossLines = 256;

JsonExtent word_extent(std::string_view text) {
  const auto end =
      std::ranges::find_if(text, [](char c) { return is_space(c) || c == ',' || c == ']' || c == '}'; });
  const auto size = static_cast<std::size_t>(end - text.begin());
  if (size == 0) return {End::broken};
  return {end == text.end() ? End::cut_short : End::closed, size};
}

// Where the string that opens at `at` stops: at its closing quote, at a line end, or past the text.
std::size_t string_stop(std::string_view text, std::size_t at) {
  const auto special = [](auto word) {
    return bytes_equal(word, '"') | bytes_equal(word, '\\') | bytes_below(word, ' ');
  };
  while (true) {
    at = find_marked(text, at + 1, special);
    if (at == text.size() || text[at] == '"' || is_line_end(text[at])) return at;
    if (text[at] == '\\' && at + 1 < text.size() && !is_line_end(text[at + 1])) ++at;
  }
}

using Kind = RawValue::Kind;

bool skip_one_of(std::string_view& text, char a, char b) {
  const bool found = text.starts_with(a) || text.starts_with(b);
  if (found) text.remove_prefix(1);
  return found;
}

bool skip_digits(std::string_view& text) {
  const std::size_t before = text.size();
  while (!text.empty() && is_digit(text.front())) text.remove_prefix(1);
  return text.size() < before;
}

std::optional<Kind> number_kind(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.starts_with('0')) {
    text.remove_prefix(1);
  } else if (!skip_digits(text)) {
    return std::nullopt;
  }
  if (text.empty()) return Kind::integer;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    if (!skip_digits(text)) return std::nullopt;
  }
  if (skip_one_of(text, 'e', 'E')) {
    skip_one_of(text, '+', '-');
    if (!skip_digits(text)) return std::nullopt;
  }
  return text.empty() ? std::optional(Kind::real) : std::nullopt;
}

}  // namespace

JsonExtent json_extent(std::string_view text) {
  if (text[0] != '{' && text[0] != '[' && text[0] != '"') return word_extent(text);
  std::size_t depth = 0;
  std::uint64_t line_ends = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') {
      at = string_stop(text, at);
      if (at == text.size()) break;
      if (text[at] != '"') return {End::broken, at, line_ends};
    } else if (c == '{' || c == '[') {
      ++depth;
      if (line_ends > 0 && (depth > kMaxDepthAcrossLines || trimmed(text.substr(0, at)).ends_with('}'))) {
        return {End::broken, at, line_ends};
      }
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == '\r' || (c == '\n' && text[at - 1] != '\r')) {
      ++line_ends;
    }
    if (depth == 0) return {End::closed, at + 1, line_ends};
  }
  return {End::cut_short, text.size(), line_ends};
}

std::optional<RawValue> json_literal(std::string_view text) {
  if (const auto kind = number_kind(text)) return RawValue{*kind, text};
  if (text == "null" || text == "NaN") return RawValue{};
  if (text == "true" || text == "false") return RawValue{Kind::other, text};
  if (text == "Infinity") return RawValue{Kind::real, "1e999"};
  if (text == "-Infinity") return RawValue{Kind::real, "-1e999"};
  return std::nullopt;
}

}  // namespace nearjoin::formats
