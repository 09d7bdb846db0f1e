// What a Call makes of its body.

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/text.h"
#include "formats/bytes/charsets.h"
#include "server/routes/call.h"

namespace nearjoin::server {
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
  return ascii_lower(header.substr(0, header.find_first_of("; \t")));
}

// Empty if the Content-Type names none.
std::string charset_in(std::string_view content_type) {
  constexpr std::string_view kName = "charset=";
  for (std::size_t at = content_type.find(';'); at != std::string_view::npos;
       at = content_type.find(';', at + 1)) {
    std::string parameter = bare_value(trimmed(content_type.substr(at + 1)));
    std::erase(parameter, '"');
    if (parameter.starts_with(kName)) return parameter.substr(kName.size());
  }
  return {};
}

bool is_gzip(std::string_view content_encoding) {
  const std::string coding = bare_value(content_encoding);
  if (coding == "gzip" || coding == "x-gzip") return true;
  if (coding.empty() || coding == "identity") return false;
  throw Error(ErrorCode::bad_request,
              fmt::format("Content-Encoding {} is not supported; send the body as gzip or uncompressed",
                          excerpt(content_encoding)));
}

}  // namespace

formats::ReadAt Call::body(std::string* charset) const {
  const formats::Packing packing{
      .gzip = is_gzip(request.header("Content-Encoding")),
      .charset = query.text("charset").value_or(charset_in(request.header("Content-Type"))),
      .max_bytes = max_body};
  formats::ReadAt sent = std::bind_front(&Spool::read_at, &request.body);
  const auto decoded = std::make_shared<Spool>(request.body.folder());
  const auto keep = [&](std::string_view text) {
    response.context.check();
    decoded->append(text);
  };
  const auto found = formats::decode(sent, packing, keep);
  if (!found) return sent;
  if (charset != nullptr) *charset = *found;
  return std::bind_front(&Spool::read_at, decoded);
}

nlohmann::json Call::json_object(std::string_view example) const {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 20;
  constexpr int kMaxDepth = 8;
  const auto refusal = [&](std::string_view cause) {
    return Error(ErrorCode::bad_request,
                 fmt::format("the body must be a JSON object of settings, such as {}: {}", example, cause));
  };
  std::string text(kMaxBytes + 1, '\0');
  text.resize(body()(0, text));
  if (text.empty()) throw refusal("it is empty");
  if (text.size() > kMaxBytes) throw refusal("it is over 1 MiB");

  const auto limit_depth = [&](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > kMaxDepth) throw refusal("it nests too deeply");
    return true;
  };
  try {
    nlohmann::json object = nlohmann::json::parse(text, limit_depth);
    if (!object.is_object()) throw refusal(fmt::format("it is a JSON {}", object.type_name()));
    return object;
  } catch (const nlohmann::json::exception& failure) {
    const std::string_view message = failure.what();
    throw refusal(message.substr(message.find(' ') + 1));  // without the library's tag
  }
}

formats::InputOptions Call::input_options() const {
  const std::string media_type = bare_value(request.header("Content-Type"));
  if (media_type == "multipart/form-data") {
    throw Error(
        ErrorCode::bad_request,
        "the body is a multipart form; send the file itself, with curl --data-binary @FILE and not -F");
  }
  formats::InputOptions options = engine::input_options_from(query);
  options.form_encoded = media_type == "application/x-www-form-urlencoded";
  for (const auto& [type, format] : kFormatOfMediaType) {
    if (!options.format && type == media_type)
      options.format = choice_named<formats::Format>("format", formats::kFormatNames, format);
  }
  return options;
}

}  // namespace nearjoin::server
