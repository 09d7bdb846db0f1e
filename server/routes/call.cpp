#include "server/routes/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

namespace nearjoin {

std::optional<Encoding> Call::encoding() const {
  const auto given = query.text("encoding");
  if (!given) return std::nullopt;
  try {
    return encoding_named(*given);
  } catch (const Error& unknown) {
    throw Error(unknown.code(),
                fmt::format("{}. It is for hashes; that of a file's text goes in 'charset'", unknown.what()));
  }
}

Settings Call::settings(unsigned default_bits) const {
  if (query.text("metric") == name_of(Metric::none)) {
    throw Error(ErrorCode::bad_request,
                "the metric none compares no values, so there is nothing to join; it is for a collection "
                "whose records are joined by links alone");
  }
  nlohmann::json given = nlohmann::json::object();
  for (const char* setting : {"metric", "tokens", "algorithm"}) {
    if (const auto text = query.text(setting)) given[setting] = *text;
  }
  for (const char* setting : {"radius", "bits"}) {
    if (const auto count = query.count(setting)) given[setting] = *count;
  }
  if (const auto similarity = query.number("similarity")) given["similarity"] = *similarity;
  if (const auto list = query.list("ignore")) given["ignore"] = *list;
  // What is not JSON is refused below, as any other value that is not an object.
  if (const auto text = query.text("synonyms"))
    given["synonyms"] = nlohmann::json::parse(*text, nullptr, /*allow_exceptions=*/false);

  Settings read = settings_from_json(given);
  if (read.metric == Metric::hamming && !given.contains("bits")) read.bits = default_bits;
  read.reducers = query.count("reducers", 1).value_or(read.reducers);
  return read;
}

std::optional<Distance> Call::threshold(const Settings& settings) const {
  for (const char* const given : {"radius", "similarity"}) {
    if (settings.metric == Metric::none && query.text(given)) {
      throw Error(
          ErrorCode::bad_request,
          fmt::format("'{}' does not apply to the metric none, which compares no values; leave it out",
                      given));
    }
  }
  const bool of_sets = settings.metric == Metric::jaccard;
  if (const char* const other = of_sets ? "radius" : "similarity"; query.text(other)) {
    throw Error(ErrorCode::bad_request,
                fmt::format("'{}' does not apply to the metric {}; give '{}'", other,
                            name_of(settings.metric), of_sets ? "similarity" : "radius"));
  }
  if (const auto similarity = query.number("similarity")) return threshold_of_similarity(*similarity);
  const auto radius = query.count("radius");
  if (!radius) return std::nullopt;
  const std::uint64_t farthest =
      has_codes(settings.metric) ? settings.bits : std::numeric_limits<std::int32_t>::max();
  return Distance{static_cast<std::uint32_t>(std::min(*radius, farthest))};
}

}  // namespace nearjoin
