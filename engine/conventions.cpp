#include "engine/conventions.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"

namespace nearjoin::engine {
namespace {

constexpr std::array kConventions{std::pair{"date_order", &index::kDate},
                                  std::pair{"decimal", &index::kNumeric}};

// What is no sound rule is left as it is, to be refused when it is read.
void add_to_clauses(nlohmann::json& part, const index::Metric& metric, const char* name,
                    const nlohmann::json& choice) {
  if (part.contains("field")) {
    if (part.value("metric", nlohmann::json()) == metric.name) part.emplace(name, choice);
  } else if (part.is_structured()) {
    for (nlohmann::json& inner : part) add_to_clauses(inner, metric, name, choice);
  }
}

}  // namespace

index::Settings with_conventions(index::Settings settings, const Parameters& given) {
  for (const auto& [name, metric] : kConventions) {
    const std::optional<std::string> choice = given.text(name);
    if (!choice) continue;
    if (settings.metric != metric && !settings.rule.rule)
      refuse(fmt::format("'⟦{}⟧' does not apply to the metric {}", name, settings.metric->name));
    (*std::ranges::find(metric->settings, name, &index::Setting::name))->read(*choice, settings);
  }
  return settings;
}

void move_conventions_into_rule(nlohmann::json& settings) {
  if (!settings.contains("rule")) return;
  for (const auto& [name, metric] : kConventions) {
    if (!settings.contains(name)) continue;
    add_to_clauses(settings["rule"], *metric, name, settings[name]);
    settings.erase(name);
  }
}

}  // namespace nearjoin::engine
