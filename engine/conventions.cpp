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

ReadAsFinder::ReadAsFinder(const index::Settings& settings)
    : parser_(settings.has_conventions() ? settings.metric->parser(settings, /*gives_originals=*/false)
                                         : nullptr) {}

std::string ReadAsFinder::of(const index::Record& record) const {
  using Kind = formats::RawValue::Kind;
  const std::string_view json = record.original;
  if (!parser_ || json.empty()) return {};
  if (!json.starts_with('"'))
    return parser_->read_as_for({json.starts_with('{') ? Kind::other : Kind::real, json}, record.value);
  return parser_->read_as_for({Kind::text, nlohmann::json::parse(json).get<std::string>()}, record.value);
}

void ReadAsFinder::write(formats::JsonWriter& json, const index::Record& record) const {
  if (const std::string read_as = of(record); !read_as.empty()) json.key("read_as").json(read_as);
}

}  // namespace nearjoin::engine
