#include "engine/conventions.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"

namespace nearjoin::engine {

index::Settings with_conventions(index::Settings settings, const Parameters& given) {
  for (const auto& [name, metric] : {std::pair{"date_order", &index::kDate}, {"decimal", &index::kNumeric}}) {
    const std::optional<std::string> choice = given.text(name);
    if (!choice) continue;
    if (settings.metric != metric && !settings.rule.rule)
      refuse(fmt::format("'⟦{}⟧' does not apply to the metric {}", name, settings.metric->name));
    (*std::ranges::find(metric->settings, name, &index::Setting::name))->read(*choice, settings);
  }
  return settings;
}

}  // namespace nearjoin::engine
