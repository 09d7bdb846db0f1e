#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "index/model/distance.h"
#include "index/model/metric.h"
#include "index/text/rules.h"

namespace nearjoin::index {

// The algorithm that lets the planner choose, and the one that every metric has.
inline constexpr std::string_view kAutomatic = "auto";
inline constexpr std::string_view kNaive = "naive";

// What a collection or a one-shot join compares, and how.
struct Settings {
  const Metric* metric = default_metric();
  Distance threshold;
  double similarity = 0;  // as it was given; the threshold stands for it
  unsigned bits = 64;
  TextRules text;
  std::string algorithm{kAutomatic};
  std::uint64_t reducers = 1;  // of a one-shot naive join; no part of the JSON

  formats::ValueFormat value_format() const { return {metric->values, bits}; }
  bool operator==(const Settings&) const = default;
};

// The threshold that admits exactly the pairs that are at least so similar. The number counts as its shortest
// decimal, so 28/35 meets 0.8. Throws bad_request unless it is in (0, 1].
Distance threshold_of_similarity(double similarity);

}  // namespace nearjoin::index
