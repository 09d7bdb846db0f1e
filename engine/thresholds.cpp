#include "engine/thresholds.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "index/metrics/common.h"

namespace nearjoin::engine {
namespace {

// The name of the collection's kind of threshold; empty if it has none.
std::string_view kind_of(const index::Settings& settings) {
  return settings.has_similarity() ? "similarity" : settings.metric->takes("radius") ? "radius" : "";
}

[[noreturn]] void refuse_kind(std::string_view name, const index::Settings& settings) {
  const std::string_view kind = kind_of(settings);
  const std::string whom = settings.rule.rule ? "a rule"
                           : settings.metric->takes(name)
                               ? fmt::format("a collection with a {}", kind)
                               : fmt::format("the metric {}", settings.metric->name);
  refuse(fmt::format("'⟦{}⟧' does not apply to {}; {}", name, whom,
                     kind.empty() ? "it has no threshold" : fmt::format("give '⟦{}⟧'", kind)));
}

}  // namespace

nlohmann::json number_json_from(const Parameters& given, std::string_view name) {
  if (std::ranges::all_of(given.value(name), is_digit)) return given.count(name);
  return given.number(name);
}

std::optional<index::Distance> threshold_from(const Parameters& given, const index::Settings& settings) {
  const std::string_view kind = kind_of(settings);
  for (const std::string_view name : {"radius", "similarity"}) {
    if (given.text(name) && name != kind) refuse_kind(name, settings);
  }
  if (!given.text(kind))
    return kind.empty() || settings.rule.rule ? std::optional(settings.threshold) : std::nullopt;
  if (settings.rule.rule) return index::threshold_of_similarity(given.number(kind));

  const index::Setting* setting = *std::ranges::find(settings.metric->settings, kind, &index::Setting::name);
  nlohmann::json number = number_json_from(given, kind);
  if (setting == &index::kRadiusSetting && given.number(kind) == std::floor(given.number(kind))) {
    const double farthest = settings.metric->has_codes() ? settings.bits : INT32_MAX;
    number = std::min(given.number(kind), farthest);
  }
  index::Settings wanted{.metric = settings.metric};
  setting->read(number, wanted);
  return wanted.threshold;
}

}  // namespace nearjoin::engine
