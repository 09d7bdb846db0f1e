#include "server/routes/picture_row.h"

#include <fmt/format.h>

#include "base/text.h"
#include "engine/hash.h"
#include "index/metrics/pictures.h"
#include "server/http/form.h"

namespace nearjoin::server {
namespace {

std::string start_of(const engine::Source& body, std::uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(body.bytes(0, bytes));
  return bytes;
}

void require_fitting(const engine::Parameters& options) {
  for (const char* name : {"format", "charset", "header", "escape", "encoding", "id_field", "value_field"}) {
    if (options.text(name))
      refuse(fmt::format("'⟦{}⟧' is for rows of text, and the body is a picture", name));
  }
  if (const auto id = options.text("id"); id && !is_utf8(*id)) refuse("'⟦id⟧' is not valid UTF-8");
}

}  // namespace

engine::Source as_rows(engine::Source body, std::string_view content_type, const index::Metric& metric,
                       const engine::Parameters& options) {
  constexpr std::uint64_t kMagicBytes = 64;
  const auto kind = index::picture_hash_of(metric);
  if (!bare_value(content_type).starts_with("image/") &&
      !(kind && formats::looks_like_a_picture(start_of(body, kMagicBytes)))) {
    if (options.text("id"))
      refuse("'⟦id⟧' names a picture, but the body holds rows, which have their own ids");
    return body;
  }
  if (!kind)
    refuse(fmt::format("a picture needs the metric pdq or phash, but the collection has {}", metric.name));
  require_fitting(options);

  std::string row = fmt::format(R"({{"value":"{}")", engine::picture_in(body, *kind).value);
  if (const auto id = options.text("id")) append_json_string(row += R"(,"id":)", *id);
  row += "}\n";
  const auto read_at = [row](std::uint64_t offset, std::span<char> into) {
    return row.copy(into.data(), into.size(), std::min<std::uint64_t>(offset, row.size()));
  };
  return {.bytes = read_at, .size = row.size(), .format = formats::Format::ndjson};
}

}  // namespace nearjoin::server
