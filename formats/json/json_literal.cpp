#include "formats/json/json_literal.h"

#include "base/text.h"

namespace nearjoin::formats {
namespace {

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

std::optional<RawValue> json_literal(std::string_view text) {
  if (const auto kind = number_kind(text)) return RawValue{*kind, text};
  if (text == "null" || text == "NaN") return RawValue{};
  if (text == "true" || text == "false") return RawValue{Kind::other, text};
  if (text == "Infinity") return RawValue{Kind::real, "1e999"};
  if (text == "-Infinity") return RawValue{Kind::real, "-1e999"};
  return std::nullopt;
}

}  // namespace nearjoin::formats
