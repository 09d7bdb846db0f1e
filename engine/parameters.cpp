#include "engine/parameters.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/text.h"

namespace nearjoin::engine {
namespace {

[[noreturn]] void refuse_value(std::string_view name, std::string_view value, std::string_view wanted) {
  throw Error(ErrorCode::bad_request, fmt::format("'{}' must be {}, not '{}'", name, wanted, value));
}

std::optional<std::uint64_t> header_from(const Parameters& parameters) try {
  return parameters.text("header") == "none" ? formats::kNoHeader : parameters.count("header", 1);
} catch (const Error&) {
  refuse_value("header", parameters.required("header"), "the number of a line, counted from 1, or none");
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin <= text.size(); begin += pieces.back().size() + 1)
    pieces.push_back(text.substr(begin, text.find(separator, begin) - begin));
  return pieces;
}

void Parameters::add(std::string name, std::string value) {
  if (text(name))
    throw Error(ErrorCode::bad_request, fmt::format("the parameter '{}' is repeated; give it once", name));
  given_.emplace_back(std::move(name), std::move(value));
}

std::optional<std::string> Parameters::text(std::string_view name) const {
  for (const auto& [key, value] : given_) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string Parameters::required(std::string_view name) const {
  if (auto given = text(name)) return std::move(*given);
  throw Error(ErrorCode::bad_request, fmt::format("the parameter '{}' is required", name));
}

std::optional<std::uint64_t> Parameters::count(std::string_view name, std::uint64_t least) const {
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

std::optional<double> Parameters::number(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  // A number too large or too small to hold leaves this as it is.
  double number = std::numeric_limits<double>::quiet_NaN();
  const char* const end = value->data() + value->size();
  if (std::from_chars(value->data(), end, number).ptr == end && !std::isnan(number)) return number;
  refuse_value(name, *value, "a number, such as 0.5");
}

std::optional<double> Parameters::non_negative_number(std::string_view name) const {
  const auto value = number(name);
  if (value && *value < 0) refuse_value(name, fmt::to_string(*value), "0 or more");
  return value;
}

std::optional<std::vector<std::string>> Parameters::list(std::string_view name) const {
  const auto value = text(name);
  if (!value) return std::nullopt;
  std::vector<std::string> items;
  for (const std::string_view piece : split(*value, ',')) {
    if (const std::string_view item = trimmed(piece); !item.empty()) items.emplace_back(item);
  }
  return items;
}

bool Parameters::is_true(std::string_view name) const { return choice(name, {"false", "true"}) == "true"; }

std::string_view Parameters::choice(std::string_view name,
                                    std::initializer_list<std::string_view> choices) const {
  const auto value = text(name);
  if (!value) return *choices.begin();
  const auto* const found = std::ranges::find(choices, *value);
  if (found == choices.end()) refuse_value(name, *value, fmt::format("one of {}", fmt::join(choices, ", ")));
  return *found;
}

nlohmann::json settings_json_from(const Parameters& parameters) {
  nlohmann::json given = nlohmann::json::object();
  for (const char* setting : {"metric", "tokens", "algorithm"}) {
    if (const auto text = parameters.text(setting)) given[setting] = *text;
  }
  for (const char* setting : {"radius", "bits"}) {
    if (const auto count = parameters.count(setting)) given[setting] = *count;
  }
  if (const auto similarity = parameters.number("similarity")) given["similarity"] = *similarity;
  if (const auto list = parameters.list("ignore")) given["ignore"] = *list;
  // What is not JSON is refused later, as any other value that is not an object.
  if (const auto text = parameters.text("synonyms"))
    given["synonyms"] = nlohmann::json::parse(*text, nullptr, /*allow_exceptions=*/false);
  return given;
}

index::Settings settings_from(const Parameters& parameters, unsigned default_bits) {
  if (parameters.text("metric") == index::kNoMetric.name) {
    throw Error(ErrorCode::bad_request,
                "the metric none compares no values, so there is nothing to join; it is for a collection "
                "whose records are joined by links alone");
  }
  index::Settings read = index::settings_from_json(settings_json_from(parameters));
  if (read.value_format().is_hash() && !parameters.text("bits")) read.bits = default_bits;
  read.reducers = parameters.count("reducers", 1).value_or(read.reducers);
  return read;
}

std::optional<formats::Encoding> encoding_from(const Parameters& parameters) {
  const auto given = parameters.text("encoding");
  if (!given) return std::nullopt;
  try {
    return choice_named<formats::Encoding>("encoding", formats::kEncodingNames, *given);
  } catch (const Error& unknown) {
    throw Error(unknown.code(),
                fmt::format("{}. It is for hashes; that of a file's text goes in 'charset'", unknown.what()));
  }
}

formats::InputOptions input_options_from(const Parameters& parameters) {
  formats::InputOptions options{.encoding = encoding_from(parameters),
                                .id_field = parameters.text("id_field"),
                                .value_field = parameters.text("value_field"),
                                .header = header_from(parameters),
                                .missing = parameters.list("missing")};
  if (const auto escape = parameters.text("escape"))
    options.escape = choice_named<formats::Escape>("escape", formats::kEscapeNames, *escape);
  if (const auto format = parameters.text("format"))
    options.format = choice_named<formats::Format>("format", formats::kFormatNames, *format);
  return options;
}

}  // namespace nearjoin::engine
