#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "index/distance.h"
#include "index/text/rules.h"

namespace nearjoin {

// Under `none` every value counts as empty, so only links join records.
enum class Metric : std::uint8_t { hamming, levenshtein, osa, indel, jaccard, simhash, none };

// Whether its values are codes of `bits` bits, which Hamming distance compares.
constexpr bool has_codes(Metric metric) { return metric == Metric::hamming || metric == Metric::simhash; }
// Whether it has a similarity beside its distance, and its threshold is given as one.
constexpr bool has_similarity(Metric metric) { return metric == Metric::jaccard; }
constexpr bool counts_edits(Metric metric) {
  return metric == Metric::levenshtein || metric == Metric::osa || metric == Metric::indel;
}

enum class Algorithm : std::uint8_t {
  automatic,
  naive,
  ball1,
  ball2,
  splitting,
  anchors,
  multi_index,
  subsequence,
  prefix,
};

inline constexpr unsigned kMaxBits = 4096;

// What a collection or a one-shot join compares, and how.
struct Settings {
  Metric metric = Metric::hamming;
  Distance threshold;
  double similarity = 0;  // of jaccard, as it was given; the threshold stands for it
  unsigned bits = 64;
  TextRules text;
  Algorithm algorithm = Algorithm::automatic;
  std::uint64_t reducers = 1;  // of a one-shot naive join; no part of the JSON

  bool operator==(const Settings&) const = default;
};

// The threshold that admits exactly the pairs of sets that are at least so similar. The number counts as its
// shortest decimal, so 28/35 meets 0.8. Throws bad_request unless it is in (0, 1].
Distance threshold_of_similarity(double similarity);

// The names that users write: "auto" for Algorithm::automatic.
std::string_view name_of(Metric metric);
std::string_view name_of(Algorithm algorithm);
Algorithm algorithm_named(std::string_view name);

// Throws bad_request, naming the setting, if one is unknown, missing or out of range.
Settings settings_from_json(const nlohmann::json& object);

// Every setting that applies to the metric, defaults included; settings_from_json reads it back.
nlohmann::json settings_to_json(const Settings& settings);

}  // namespace nearjoin
