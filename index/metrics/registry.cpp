#include "index/metrics/registry.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "index/metrics/pictures.h"
#include "index/metrics/ttl.h"
#include "index/metrics/weighted.h"
#include "index/schemes/scheme_factory.h"

namespace nearjoin::index {
namespace {

#define NEARJOIN_ADDRESS(metric) &(metric),
constexpr std::array kMetrics{NEARJOIN_METRICS(NEARJOIN_ADDRESS)};
#undef NEARJOIN_ADDRESS

std::string text_setting(const nlohmann::json& object, const char* name, std::string_view by_default) {
  if (!object.contains(name)) return std::string(by_default);
  if (!object[name].is_string()) refuse(fmt::format("⟦{}⟧ must be a string", name));
  return object[name].get<std::string>();
}

std::uint64_t ttl_setting(const nlohmann::json& object) {
  const nlohmann::json ttl = object.value("ttl", nlohmann::json(0));
  if (!ttl.is_number_integer() || ttl.get<std::uint64_t>() > kLongestTtl) refuse_ttl();
  return ttl.get<std::uint64_t>();
}

const Metric& metric_named(std::string_view name) {
  if (name == kRule.name) return kRule;
  std::array<std::string_view, kMetrics.size()> names;
  std::ranges::transform(kMetrics, names.begin(), &Metric::name);
  return *kMetrics.at(choice_named<std::size_t>("metric", names, name));
}

[[noreturn]] void refuse_setting(std::string_view setting, const Metric& metric) {
  if (&metric == &kRule)
    refuse(fmt::format("the setting {} cannot stand beside ⟦rule⟧; a metric's settings go in its clause",
                       excerpt(setting)));
  std::string taken = fmt::format("the metric {} takes: metric, ", metric.name);
  for (const Setting* known : metric.settings) taken += fmt::format("{}, ", known->name);
  taken += "algorithm";
  std::vector<std::string_view> takers;
  for (const Metric* other : kMetrics) {
    if (other->takes(setting)) takers.push_back(other->name);
  }
  if (takers.empty()) refuse(fmt::format("unknown setting {}; {}", excerpt(setting), taken));
  refuse(fmt::format("the setting {} is only for {}; {}", excerpt(setting), fmt::join(takers, ", "), taken));
}

}  // namespace

const Metric* default_metric() { return kMetrics.front(); }

std::span<const Metric* const> all_metrics() { return kMetrics; }

std::vector<std::string_view> algorithms_of(const Metric& metric) {
  std::vector names{kAutomatic};
  if (!metric.compares_values()) return names;
  for (const SchemeFactory& factory : metric.schemes()) names.push_back(factory.algorithm);
  return names;
}

Settings settings_from_json(const nlohmann::json& object) {
  if (!object.is_object()) refuse(R"(the settings must be a JSON object, such as {"radius": 3})");
  const bool has_rule = object.contains("rule");
  const Metric& metric =
      metric_named(text_setting(object, "metric", (has_rule ? &kRule : default_metric())->name));
  if (has_rule && &metric != &kRule) refuse("⟦rule⟧ takes the place of ⟦metric⟧, so give only one of them");
  return settings_for(metric, object);
}

const Metric& metric_of_clause(std::string_view name) {
  return name == kCosine.name ? kCosine : name == kFuzzy.name ? kFuzzy : metric_named(name);
}

Settings settings_for(const Metric& metric, const nlohmann::json& object) {
  for (const auto& given : object.items()) {
    if (given.key() != "metric" && given.key() != "algorithm" && given.key() != "ttl" &&
        !metric.takes(given.key()))
      refuse_setting(given.key(), metric);
  }

  Settings settings = defaults_of(metric);
  const bool has_default_radius = !settings.threshold.is_zero();
  settings.algorithm = text_setting(object, "algorithm", kAutomatic);
  settings.ttl = ttl_setting(object);
  const bool takes_either = metric.takes("radius") && metric.takes("similarity");
  if (takes_either && object.contains("radius") && object.contains("similarity"))
    refuse("give either ⟦radius⟧ or ⟦similarity⟧, and not both");
  if (takes_either && !object.contains("radius") && !object.contains("similarity")) {
    refuse(
        "⟦radius⟧ is required: the largest distance that counts as a match; or give ⟦similarity⟧, such as "
        "0.8");
  }
  for (const Setting* setting : metric.settings) {
    if (const auto value = object.find(setting->name); value != object.end()) {
      setting->read(*value, settings);
    } else if (!setting->if_absent.empty() && !takes_either && !has_default_radius) {
      refuse(fmt::format("⟦{}⟧ is required: {}", setting->name, setting->if_absent));
    }
  }
  if (const auto fitting = algorithms_of(*settings.metric);
      std::ranges::count(fitting, settings.algorithm) == 0) {
    refuse(fmt::format("the metric {} has no algorithm {}; choose one of: {}", metric.name,
                       excerpt(settings.algorithm), fmt::join(fitting, ", ")));
  }
  return settings;
}

nlohmann::json settings_to_json(const Settings& settings) {
  nlohmann::json object{{"metric", settings.metric->name}, {"algorithm", settings.algorithm}};
  if (settings.ttl > 0) object["ttl"] = settings.ttl;
  for (const Setting* setting : settings.metric->settings) {
    if (nlohmann::json value = setting->write(settings); !value.is_null())
      object[setting->name] = std::move(value);
  }
  return object;
}

}  // namespace nearjoin::index
