#include "server/routes/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <nlohmann/json.hpp>

namespace nearjoin {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kFormatOfMediaType{{
    {"application/json", "json"},
    {"application/x-ndjson", "ndjson"},
    {"application/ndjson", "ndjson"},
    {"application/jsonl", "ndjson"},
    {"application/x-jsonlines", "ndjson"},
    {"text/csv", "csv"},
    {"text/tab-separated-values", "tsv"},
}};

// A header's value in lower case, without its parameters.
std::string bare_value(std::string_view header) {
  std::string value(header.substr(0, header.find_first_of("; \t")));
  for (char& c : value) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return value;
}

}  // namespace

ReadAt Call::body() const {
  if (const auto coding = bare_value(request.header("Content-Encoding"));
      !coding.empty() && coding != "identity") {
    throw Error(ErrorCode::bad_request,
                fmt::format("Content-Encoding '{}' is not supported; send the body uncompressed", coding));
  }
  return [&spool = request.body](std::uint64_t offset, std::span<char> out) {
    return spool.read_at(offset, out);
  };
}

InputOptions Call::input_options() const {
  const std::string media_type = bare_value(request.header("Content-Type"));
  if (media_type == "multipart/form-data") {
    throw Error(
        ErrorCode::bad_request,
        "the body is a multipart form; send the file itself, with curl --data-binary @FILE and not -F");
  }
  InputOptions options{.encoding = encoding(),
                       .id_field = query.text("id_field"),
                       .value_field = query.text("value_field"),
                       .form_encoded = media_type == "application/x-www-form-urlencoded"};
  if (const auto format = query.text("format")) options.format = format_named(*format);
  for (const auto& [type, format] : kFormatOfMediaType) {
    if (!options.format && type == media_type) options.format = format_named(format);
  }
  return options;
}

std::optional<Encoding> Call::encoding() const {
  const auto given = query.text("encoding");
  if (!given) return std::nullopt;
  return encoding_named(*given);
}

Settings Call::settings(unsigned default_bits) const {
  nlohmann::json given{{"bits", query.count("bits").value_or(default_bits)}};
  if (const auto radius = query.count("radius")) given["radius"] = *radius;
  for (const char* setting : {"metric", "algorithm"}) {
    if (const auto text = query.text(setting)) given[setting] = *text;
  }
  Settings read = settings_from_json(given);
  read.reducers = query.count("reducers", 1).value_or(read.reducers);
  return read;
}

std::optional<Distance> Call::threshold(const Settings& settings) const {
  const auto radius = query.count("radius");
  if (!radius) return std::nullopt;
  return Distance{static_cast<std::uint32_t>(std::min<std::uint64_t>(*radius, settings.bits))};
}

}  // namespace nearjoin
