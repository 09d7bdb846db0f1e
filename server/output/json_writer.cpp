#include "server/output/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace nearjoin {

JsonWriter& JsonWriter::text(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) {
    return json(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  std::string& out = value();
  out.push_back('"');
  out.append(text);
  out.push_back('"');
  return *this;
}

JsonWriter& JsonWriter::number(std::uint64_t number) {
  const fmt::format_int digits(number);
  return json({digits.data(), digits.size()});
}

JsonWriter& JsonWriter::quotient(std::uint32_t numerator, std::uint32_t denominator) {
  std::array<char, 32> digits{};
  return json(
      {digits.begin(),
       std::to_chars(digits.begin(), digits.end(), static_cast<double>(numerator) / denominator).ptr});
}

JsonWriter& JsonWriter::figure(double non_negative) {
  if (non_negative <= 0x1p53 && non_negative == std::floor(non_negative)) {
    return number(static_cast<std::uint64_t>(non_negative));
  }
  return json(fmt::format("{:.4g}", std::fmin(non_negative, 1e308)));
}

}  // namespace nearjoin
