#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "index/distance.h"

namespace nearjoin {

enum class Metric : std::uint8_t { hamming };

enum class Algorithm : std::uint8_t { automatic, naive, ball1, ball2, splitting, anchors, multi_index };

inline constexpr unsigned kMaxBits = 4096;

// What a collection or a one-shot join compares, and how.
struct Settings {
  Metric metric = Metric::hamming;
  Distance threshold;
  unsigned bits = 64;
  Algorithm algorithm = Algorithm::automatic;
  std::uint64_t reducers = 1;  // of a one-shot naive join; no part of the JSON

  bool operator==(const Settings&) const = default;
};

// The names that users write: "auto" for Algorithm::automatic.
std::string_view name_of(Metric metric);
std::string_view name_of(Algorithm algorithm);
Algorithm algorithm_named(std::string_view name);

// Throws bad_request, naming the setting, if one is unknown, missing or out of range.
Settings settings_from_json(const nlohmann::json& object);

// Every setting that applies to the metric, defaults included; settings_from_json reads it back.
nlohmann::json settings_to_json(const Settings& settings);

}  // namespace nearjoin
