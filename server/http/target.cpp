#include "server/http/target.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/url/pct_string_view.hpp>
#include <charconv>
#include <cmath>
#include <limits>

#include "index/error.h"
#include "index/rows/text.h"

namespace nearjoin {
namespace {

// What comes before the first separator, and what comes after it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + 1)};
}

std::string decode(std::string_view text, bool plus_is_space) {
  const auto encoded = boost::urls::make_pct_string_view(text);
  if (!encoded) {
    throw Error(
        ErrorCode::bad_request,
        fmt::format("'{}' in the URL is not percent-encoded properly; write a % itself as %25", text));
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return encoded->decode(options);
}

[[noreturn]] void refuse_value(std::string_view name, std::string_view value, std::string_view wanted) {
  throw Error(ErrorCode::bad_request, fmt::format("'{}' must be {}, not '{}'", name, wanted, value));
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1) {
    pieces.push_back(cut(text.substr(begin), separator).first);
  }
  return pieces;
}

std::vector<std::string> path_segments(std::string_view target) {
  std::vector<std::string> segments;
  for (const std::string_view segment : split(cut(target, '?').first, '/')) {
    segments.push_back(decode(segment, /*plus_is_space=*/false));
  }
  return segments;
}

Query::Query(std::string_view target, std::span<const std::string_view> accepted) {
  for (const std::string_view parameter : split(cut(target, '?').second, '&')) {
    if (parameter.empty()) continue;
    const auto [encoded_name, encoded_value] = cut(parameter, '=');
    std::string name = decode(encoded_name, /*plus_is_space=*/true);
    if (std::ranges::find(accepted, name) == accepted.end()) {
      throw Error(ErrorCode::bad_request,
                  fmt::format("unknown parameter '{}'; this route takes {}{}", name,
                              fmt::join(accepted, ", "), accepted.empty() ? "none" : ""));
    }
    if (text(name)) {
      throw Error(ErrorCode::bad_request, fmt::format("the parameter '{}' is repeated; give it once", name));
    }
    parameters_.emplace_back(std::move(name), decode(encoded_value, /*plus_is_space=*/true));
  }
}

std::optional<std::string> Query::text(std::string_view name) const {
  for (const auto& [key, value] : parameters_) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string Query::required(std::string_view name) const {
  if (auto given = text(name)) return std::move(*given);
  throw Error(ErrorCode::bad_request, fmt::format("the parameter '{}' is required", name));
}

std::optional<std::uint64_t> Query::count(std::string_view name, std::uint64_t least) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  // A number too large to hold leaves this as it is.
  std::uint64_t number = std::numeric_limits<std::uint64_t>::max();
  const char* const end = value->data() + value->size();
  if (value->empty() || std::from_chars(value->data(), end, number).ptr != end || number < least) {
    refuse_value(name, *value, fmt::format("a whole number, {} or more", least));
  }
  return number;
}

std::optional<double> Query::number(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  // A number too large or too small to hold leaves this as it is.
  double number = std::numeric_limits<double>::quiet_NaN();
  const char* const end = value->data() + value->size();
  if (std::from_chars(value->data(), end, number).ptr == end && !std::isnan(number)) return number;
  refuse_value(name, *value, "a number, such as 0.5");
}

std::optional<double> Query::non_negative_number(std::string_view name) const {
  const auto value = number(name);
  if (value && *value < 0) refuse_value(name, fmt::to_string(*value), "0 or more");
  return value;
}

std::optional<std::vector<std::string>> Query::list(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  std::vector<std::string> items;
  for (const std::string_view piece : split(*value, ',')) {
    if (const std::string_view item = trimmed(piece); !item.empty()) items.emplace_back(item);
  }
  return items;
}

bool Query::is_true(std::string_view name) const { return choice(name, {"false", "true"}) == "true"; }

std::string_view Query::choice(std::string_view name, std::initializer_list<std::string_view> choices) const {
  const auto value = text(name);
  if (!value) return *choices.begin();
  const auto* const found = std::ranges::find(choices, *value);
  if (found == choices.end()) refuse_value(name, *value, fmt::format("one of {}", fmt::join(choices, ", ")));
  return *found;
}

}  // namespace nearjoin
