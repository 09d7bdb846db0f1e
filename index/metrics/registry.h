#pragma once

#include <span>

#include "index/model/settings.h"

// The metrics, in the order in which users see them. Each is a constant that one file of this folder defines.
#define NEARJOIN_METRICS(METRIC) \
  METRIC(kHamming)               \
  METRIC(kEqual)                 \
  METRIC(kLevenshtein)           \
  METRIC(kOsa)                   \
  METRIC(kIndel)                 \
  METRIC(kJaroWinkler)           \
  METRIC(kJaccard)               \
  METRIC(kSimhash)               \
  METRIC(kNumeric)               \
  METRIC(kDate)                  \
  METRIC(kPdq)                   \
  METRIC(kPhash)                 \
  METRIC(kNoMetric)

namespace nearjoin::index {

#define NEARJOIN_DECLARE(metric) extern const Metric metric;
NEARJOIN_METRICS(NEARJOIN_DECLARE)
#undef NEARJOIN_DECLARE

// It stands for the setting `rule`, is defined in index/rules, and is not listed with the others.
extern const Metric kRule;

std::span<const Metric* const> all_metrics();

// What users may give for `algorithm`, with `auto` first.
std::vector<std::string_view> algorithms_of(const Metric& metric);

// Throws bad_request, naming the setting, if one is unknown, missing or out of range.
Settings settings_from_json(const nlohmann::json& object);

// The same for a rule's clause, which may also name the metrics of weighted.h.
const Metric& metric_of_clause(std::string_view name);
Settings settings_for(const Metric& metric, const nlohmann::json& object);

// Every setting that applies to the metric, defaults included; settings_from_json reads it back.
nlohmann::json settings_to_json(const Settings& settings);

}  // namespace nearjoin::index
