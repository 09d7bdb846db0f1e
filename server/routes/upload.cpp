// What a Call makes of its body.

#include <fmt/format.h>

#include <array>
#include <cctype>

#include "server/routes/call.h"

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

}  // namespace nearjoin
