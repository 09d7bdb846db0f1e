#include "index/settings.h"

#include <fmt/format.h>

#include <array>
#include <limits>
#include <nlohmann/json.hpp>

#include "index/error.h"
#include "index/rows/names.h"

namespace nearjoin {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 6> kMetricNames{"hamming", "levenshtein", "osa",
                                                       "indel",   "jaccard",     "simhash"};
constexpr std::array<std::string_view, 9> kAlgorithmNames{
    "auto", "naive", "ball1", "ball2", "splitting", "anchors", "multi_index", "subsequence", "prefix"};

constexpr std::array<std::string_view, 4> kSettingNames{"metric", "radius", "bits", "algorithm"};
constexpr std::uint32_t kMaxRadius = std::numeric_limits<std::int32_t>::max();

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorCode::bad_request, message); }

std::uint32_t integer_setting(const nlohmann::json& object, const char* name, std::uint32_t least,
                              std::uint32_t most) {
  const nlohmann::json& value = object.at(name);
  // An unsigned number past the signed range turns negative here, and is refused with the others.
  const std::int64_t number = value.is_number_integer() ? value.get<std::int64_t>() : -1;
  if (number < least || number > most)
    refuse(fmt::format("{} must be an integer from {} to {}", name, least, most));
  return static_cast<std::uint32_t>(number);
}

std::string text_setting(const nlohmann::json& object, const char* name) {
  const nlohmann::json& value = object.at(name);
  if (!value.is_string()) refuse(fmt::format("{} must be a string", name));
  return value.get<std::string>();
}

}  // namespace

std::string_view name_of(Metric metric) { return kMetricNames.at(static_cast<std::size_t>(metric)); }
std::string_view name_of(Algorithm algorithm) {
  return kAlgorithmNames.at(static_cast<std::size_t>(algorithm));
}

Algorithm algorithm_named(std::string_view name) {
  return choice_named<Algorithm>("algorithm", kAlgorithmNames, name);
}

Settings settings_from_json(const nlohmann::json& object) {
  if (!object.is_object()) refuse(R"(the settings must be a JSON object, such as {"radius": 3})");
  Settings settings;
  if (object.contains("metric")) {
    settings.metric = choice_named<Metric>("metric", kMetricNames, text_setting(object, "metric"));
  }
  for (const auto& setting : object.items()) {
    if (std::ranges::count(kSettingNames, setting.key()) > 0) continue;
    refuse(fmt::format("unknown setting {}; the metric {} takes: {}", excerpt(setting.key()),
                       name_of(settings.metric), fmt::join(kSettingNames, ", ")));
  }
  if (!object.contains("radius")) refuse("radius is required: the largest distance that counts as a match");
  settings.threshold = {integer_setting(object, "radius", 0, kMaxRadius)};
  if (object.contains("bits")) settings.bits = integer_setting(object, "bits", 1, kMaxBits);
  if (object.contains("algorithm")) settings.algorithm = algorithm_named(text_setting(object, "algorithm"));
  return settings;
}

nlohmann::json settings_to_json(const Settings& settings) {
  return {{"metric", name_of(settings.metric)},
          {"radius", settings.threshold.numerator},
          {"bits", settings.bits},
          {"algorithm", name_of(settings.algorithm)}};
}

}  // namespace nearjoin
