#include "engine/thresholds.h"

#include <fmt/core.h>

#include <limits>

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

std::optional<index::Distance> threshold_from(const Parameters& given, const index::Settings& settings) {
  const std::string_view kind = kind_of(settings);
  for (const std::string_view name : {"radius", "similarity"}) {
    if (given.text(name) && name != kind) refuse_kind(name, settings);
  }
  if (given.text("similarity")) return index::threshold_of_similarity(given.number("similarity"));
  if (kind.empty() || settings.rule.rule) return settings.threshold;
  if (!given.text("radius")) return std::nullopt;
  const std::uint64_t farthest =
      settings.metric->has_codes() ? settings.bits : std::numeric_limits<std::int32_t>::max();
  return index::Distance{std::min(given.count("radius"), farthest)};
}

}  // namespace nearjoin::engine
