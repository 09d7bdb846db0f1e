#include "formats/write/json_writer.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

namespace nearjoin::formats {

JsonWriter& JsonWriter::text(std::string_view text) {
  char* at = start(text.size() + 2);
  *at++ = '"';
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~' || c == '"' || c == '\\') return escaped_text(text);
    *at++ = c;
  }
  *at++ = '"';
  return finish(at, true);
}

JsonWriter& JsonWriter::escaped_text(std::string_view text) {
  return json(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

// A long answer has few distinct quotients, and finding their digits is slow.
JsonWriter& JsonWriter::quotient(std::uint64_t numerator, std::uint64_t denominator) {
  struct Known {
    std::uint64_t numerator = 0;
    std::uint64_t denominator = 0;
    std::array<char, 32> digits{};
    std::size_t size = 0;
  };
  thread_local std::array<Known, 128> recent;
  Known& known = recent[(numerator * 17 + denominator) % recent.size()];
  if (known.numerator != numerator || known.denominator != denominator) {
    known = {numerator, denominator};
    const double quotient = static_cast<double>(numerator) / static_cast<double>(denominator);
    known.size = std::to_chars(known.digits.begin(), known.digits.end(), quotient).ptr - known.digits.begin();
  }
  char* at = start(known.digits.size());
  std::memcpy(at, known.digits.data(), known.digits.size());
  return finish(at + known.size, true);
}

JsonWriter& JsonWriter::figure(double non_negative) {
  if (non_negative <= 0x1p53 && non_negative == std::floor(non_negative)) {
    return number(static_cast<std::uint64_t>(non_negative));
  }
  return json(fmt::format("{:.4g}", std::fmin(non_negative, 1e308)));
}

}  // namespace nearjoin::formats
