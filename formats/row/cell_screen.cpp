#include "formats/row/cell_screen.h"

#include <fmt/format.h>

#include <charconv>

#include "base/text.h"

namespace nearjoin::formats {
namespace {

bool is_rounded(std::string_view text) {
  constexpr std::size_t kLongest = 24;
  constexpr std::size_t kLeastExponent = 7;  // that of the shortest barcode
  if (text.size() > kLongest || text.empty() || !is_digit(text.back())) return false;
  const std::size_t e = text.find_first_of("eE");
  // Without a point or a sign, as in 4E12, it may well be a code in hex.
  if (e == std::string_view::npos || text.find_first_of(".,+") == std::string_view::npos) return false;
  const char* const end = text.data() + text.size();
  std::size_t exponent = 0;
  if (std::from_chars(&text[e + (text[e + 1] == '+' ? 2 : 1)], end, exponent).ptr != end) return false;

  std::string digits(text.substr(0, e));
  if (digits.starts_with('-')) digits.erase(0, 1);
  if (digits.size() > 1 && digits[1] != '.' && digits[1] != ',') return false;
  if (digits.size() > 1) digits.erase(1, 1);
  return !digits.empty() && std::ranges::all_of(digits, is_digit) && exponent >= kLeastExponent &&
         exponent >= digits.size();
}

}  // namespace

const std::vector<std::string>& usual_placeholders() {
  static const std::vector<std::string> placeholders{"N/A", "n/a", "#N/A", "NA",  "<NA>", "NULL", "null",
                                                     "NaN", "nan", "None", "\\N", "-",    "?"};
  return placeholders;
}

void check_not_rounded(std::string_view text, std::string& problem) {
  if (!is_rounded(text)) return;
  problem = fmt::format(
      "{} is a long number that a spreadsheet has rounded, so its last digits are lost; export it again from "
      "its source, with the column formatted as text",
      excerpt(text));
}

}  // namespace nearjoin::formats
