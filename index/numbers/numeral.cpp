#include "index/numbers/numeral.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "base/text.h"

namespace nearjoin::index {
namespace {

// Each of these takes its part off the front of the text.
bool take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

int take_sign(std::string_view& text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  take_one_of(text, "+-");
  return sign;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::optional<Numeral> Numeral::read(std::string_view text) {
  text = trimmed(text);
  Numeral number{.sign = take_sign(text)};
  number.digits = take_digits(text);
  number.exponent = std::ssize(number.digits);
  if (take_one_of(text, ".")) number.digits += take_digits(text);
  if (number.digits.empty()) return std::nullopt;
  if (take_one_of(text, "eE")) {
    const std::int64_t sign = take_sign(text);
    const std::string_view digits = take_digits(text);
    std::uint32_t power = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), power).ec != std::errc())
      return std::nullopt;
    number.exponent += sign * power;
  }
  if (!text.empty()) return std::nullopt;

  const std::size_t zeros = number.digits.find_first_not_of('0');
  if (zeros == std::string::npos) return Numeral{};
  number.digits.erase(number.digits.find_last_not_of('0') + 1).erase(0, zeros);
  number.exponent -= static_cast<std::int64_t>(zeros);
  return number;
}

std::strong_ordering Numeral::operator<=>(const Numeral& other) const {
  if (sign != other.sign) return sign <=> other.sign;
  const std::strong_ordering by_size = std::tie(exponent, digits) <=> std::tie(other.exponent, other.digits);
  return sign < 0 ? 0 <=> by_size : by_size;
}

}  // namespace nearjoin::index
