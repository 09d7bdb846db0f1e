#include "server/routes/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "server/http/accept.h"

namespace nearjoin::server {

formats::RowOutput Call::row_output() const {
  constexpr std::string_view kNdjsonType = "application/x-ndjson";
  const std::string_view accept = request.header("Accept");
  const bool csv = preference(accept, "text/csv") > preference(accept, kNdjsonType);
  response.content_type = csv ? "text/csv; charset=utf-8" : kNdjsonType;
  response.headers.emplace_back("Vary", "Accept");
  return {response.body, csv};
}

std::optional<index::Distance> Call::threshold(const index::Settings& settings) const {
  for (const char* const given : {"radius", "similarity"}) {
    if (!settings.metric->compares_values() && query.text(given)) {
      throw Error(
          ErrorCode::bad_request,
          fmt::format("'{}' does not apply to the metric none, which compares no values; leave it out",
                      given));
    }
  }
  const bool of_sets = settings.metric->has_similarity();
  if (const char* const other = of_sets ? "radius" : "similarity"; query.text(other)) {
    throw Error(ErrorCode::bad_request,
                fmt::format("'{}' does not apply to the metric {}; give '{}'", other, settings.metric->name,
                            of_sets ? "similarity" : "radius"));
  }
  if (const auto similarity = query.number("similarity")) return index::threshold_of_similarity(*similarity);
  const auto radius = query.count("radius");
  if (!radius) return std::nullopt;
  const std::uint64_t farthest =
      settings.metric->has_codes() ? settings.bits : std::numeric_limits<std::int32_t>::max();
  return index::Distance{static_cast<std::uint32_t>(std::min(*radius, farthest))};
}

}  // namespace nearjoin::server
