#include "server/routes/http_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "index/metrics/registry.h"
#include "server/http/accept.h"

namespace nearjoin::server {
namespace {

using formats::Format;

constexpr std::array<std::pair<std::string_view, Format>, 7> kFormatOfMediaType{{
    {"application/json", Format::json},
    {"application/x-ndjson", Format::ndjson},
    {"application/ndjson", Format::ndjson},
    {"application/jsonl", Format::ndjson},
    {"application/x-jsonlines", Format::ndjson},
    {"text/csv", Format::csv},
    {"text/tab-separated-values", Format::tsv},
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
  refuse(fmt::format("Content-Encoding {} is not supported; send the body as gzip or uncompressed",
                     excerpt(content_encoding)));
}

}  // namespace

engine::Source HttpCall::open(std::size_t /*input*/, const formats::InputOptions& /*given*/) {
  const std::string media_type = bare_value(request_.header("Content-Type"));
  if (media_type == "multipart/form-data")
    refuse("the body is a multipart form; send the file itself, with curl --data-binary @FILE and not -F");
  engine::Source source{.bytes = std::bind_front(&Spool::read_at, &request_.body),
                        .size = request_.body.size(),
                        .gzip = is_gzip(request_.header("Content-Encoding")),
                        .charset = charset_in(request_.header("Content-Type")),
                        .form_encoded = media_type == "application/x-www-form-urlencoded",
                        .max_bytes = service_.max_body};
  for (const auto& [type, format] : kFormatOfMediaType) {
    if (type == media_type) source.format = format;
  }
  return source;
}

engine::Scratch HttpCall::scratch() {
  const auto spool = std::make_shared<Spool>(service_.buffers);
  return {std::bind_front(&Spool::append, spool), std::bind_front(&Spool::read_at, spool)};
}

std::string HttpCall::settings_of(const std::string& collection) {
  return index::settings_to_json(service_.database.find(collection)->snapshot().settings()).dump();
}

// A join that gets less than it wants spills, but with too little it would crawl, and so it waits for that
// much.
std::uint64_t HttpCall::memory_for_join(const std::function<std::uint64_t()>& wanted) {
  constexpr std::uint64_t kOwnBytes = 512 << 10;  // that any request at work has
  constexpr std::uint64_t kAlwaysEnough = 8 << 20;
  MemoryPool& pool = service_.database.working_memory();
  const std::uint64_t bytes = wanted();
  const std::uint64_t enough = std::clamp(bytes / 8, kOwnBytes, kAlwaysEnough);
  if (enough > kOwnBytes) request_.memory.wait_to_join(enough - kOwnBytes);
  const std::uint64_t most = std::min(bytes, pool.limit / 4 * 3);
  return enough + join_lease_.emplace(pool, most - std::min(most, enough)).bytes();
}

formats::RowOutput HttpCall::begin_rows() {
  constexpr std::string_view kNdjsonType = "application/x-ndjson";
  const std::string_view accept = request_.header("Accept");
  const bool csv = preference(accept, "text/csv") > preference(accept, kNdjsonType);
  response_.content_type = csv ? "text/csv; charset=utf-8" : kNdjsonType;
  response_.headers.emplace_back("Vary", "Accept");
  return {out, csv};
}

void HttpCall::begin_waiting() {
  if (!long_poll_) long_poll_ = service_.long_polls.take();
  if (long_poll_) return request_.memory.begin_waiting();
  throw Error(ErrorCode::overloaded,
              "as many requests are waiting for changes as may, which is half of --max-requests; try again "
              "shortly, or without '⟦wait⟧'");
}

}  // namespace nearjoin::server
