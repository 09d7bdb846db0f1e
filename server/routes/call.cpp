#include "server/routes/call.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace nearjoin {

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
