#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "index/model/distance.h"
#include "index/model/metric.h"
#include "index/text/rules.h"

namespace nearjoin::index {

// The algorithm that lets the planner choose, and the one that every metric has.
inline constexpr std::string_view kAutomatic = "auto";
inline constexpr std::string_view kNaive = "naive";

enum class DateOrder : std::uint8_t { unknown, dmy, mdy, ymd };
enum class DecimalMark : std::uint8_t { unknown, point, comma };

class Rule;
class WordWeights;

// A rule over several fields, in the place of a single metric's settings.
struct RuleSetting {
  std::shared_ptr<const Rule> rule;  // null without one
  std::string json;                  // with all its defaults
  std::vector<std::string> fields;   // that it names, each once
  bool has_conventions = false;      // in the metric of some clause

  bool operator==(const RuleSetting& other) const { return json == other.json; }
};

// How much each word counts. Without them, all count alike.
struct WordWeightsSetting {
  std::shared_ptr<const WordWeights> weights;
  std::string json;

  bool operator==(const WordWeightsSetting& other) const { return json == other.json; }
};

// What a collection or a one-shot join compares, and how.
struct Settings {
  const Metric* metric = default_metric();
  Distance threshold;
  double similarity = 0;  // as it was given; the threshold stands for it
  unsigned bits = 64;
  TextRules text;
  std::string algorithm{kAutomatic};
  std::uint64_t reducers = 1;  // of a one-shot naive join; no part of the JSON
  DateOrder date_order = DateOrder::unknown;
  DecimalMark decimal_mark = DecimalMark::unknown;
  WordWeightsSetting word_weights;
  RuleSetting rule;
  std::uint64_t ttl = 0;  // the seconds for which a collection keeps a record; 0 is for ever

  // If so, answers carry a similarity, which is 1 minus the distance.
  bool has_similarity() const {
    return similarity > 0 || rule.rule || (metric->takes("similarity") && !metric->takes("radius"));
  }
  bool has_conventions() const { return metric->has_conventions || rule.has_conventions; }
  formats::ValueFormat value_format() const { return {metric->values, bits, rule.fields, has_conventions()}; }
  bool operator==(const Settings&) const = default;
};

// The threshold that admits exactly the pairs that are at least so similar. The number counts as its shortest
// decimal, so 28/35 meets 0.8. Throws bad_request unless it is in (0, 1].
Distance threshold_of_similarity(double similarity);

}  // namespace nearjoin::index
