#include "index/settings.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <limits>
#include <nlohmann/json.hpp>

#include "index/error.h"
#include "index/rows/names.h"
#include "index/schemes/recipe.h"
#include "index/text/synonyms.h"

namespace nearjoin {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, 7> kMetricNames{"hamming", "levenshtein", "osa", "indel",
                                                       "jaccard", "simhash",     "none"};
constexpr std::array<std::string_view, 9> kAlgorithmNames{
    "auto", "naive", "ball1", "ball2", "splitting", "anchors", "multi_index", "subsequence", "prefix"};

constexpr std::array<std::string_view, 3> kUnitNames{"words", "whitespace", "chars"};

constexpr std::array<std::string_view, 4> kIgnorableNames{"case", "accents", "punctuation", "spaces"};
constexpr std::array kIgnorables{&TextRules::ignore_case, &TextRules::ignore_accents,
                                 &TextRules::ignore_punctuation, &TextRules::ignore_spaces};

constexpr unsigned kMaxShingle = 1000;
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

std::vector<std::string_view> settings_of(Metric metric) {
  if (metric == Metric::none) return {"metric", "algorithm"};
  if (metric == Metric::hamming) return {"metric", "radius", "bits", "algorithm"};
  if (counts_edits(metric)) return {"metric", "radius", "ignore", "synonyms", "algorithm"};
  return {"metric",   has_similarity(metric) ? "similarity" : "radius", "tokens", "ignore", "synonyms",
          "algorithm"};
}

bool applies(std::string_view setting, Metric metric) {
  return std::ranges::count(settings_of(metric), setting) > 0;
}

[[noreturn]] void refuse_setting(std::string_view setting, Metric metric) {
  const std::string taken =
      fmt::format("the metric {} takes: {}", name_of(metric), fmt::join(settings_of(metric), ", "));
  std::vector<std::string_view> takers;
  for (std::size_t other = 0; other < kMetricNames.size(); ++other) {
    if (applies(setting, static_cast<Metric>(other))) takers.push_back(kMetricNames.at(other));
  }
  if (takers.empty()) refuse(fmt::format("unknown setting {}; {}", excerpt(setting), taken));
  refuse(fmt::format("the setting {} is only for {}; {}", excerpt(setting), fmt::join(takers, ", "), taken));
}

void read_threshold(const nlohmann::json& object, Settings& settings) {
  if (!has_similarity(settings.metric)) {
    if (!object.contains("radius")) refuse("radius is required: the largest distance that counts as a match");
    settings.threshold = {integer_setting(object, "radius", 0, kMaxRadius)};
    return;
  }
  if (!object.contains("similarity"))
    refuse("similarity is required: the least that counts as a match, such as 0.8");
  const nlohmann::json& value = object.at("similarity");
  settings.similarity = value.is_number() ? value.get<double>() : 0;
  settings.threshold = threshold_of_similarity(settings.similarity);
}

void read_tokens(std::string_view text, TextRules& rules) {
  const std::string_view unit = text.substr(0, text.find(':'));
  rules.unit = static_cast<TokenUnit>(std::ranges::find(kUnitNames, unit) - kUnitNames.begin());
  if (text == "words" || text == "whitespace") return;
  if (text.starts_with("words:") || text.starts_with("chars:")) {
    const char* const end = text.data() + text.size();
    const auto [read_to, failure] = std::from_chars(&text[unit.size()] + 1, end, rules.shingle);
    if (read_to == end && failure == std::errc{} && rules.shingle >= 1 && rules.shingle <= kMaxShingle)
      return;
  }
  refuse(fmt::format("tokens must be words, whitespace, words:N or chars:N, with N from 1 to {}, not {}",
                     kMaxShingle, excerpt(text)));
}

std::string tokens_text(const TextRules& rules) {
  const std::string_view unit = kUnitNames.at(static_cast<std::size_t>(rules.unit));
  if (rules.shingle == 1 && rules.unit != TokenUnit::chars) return std::string(unit);
  return fmt::format("{}:{}", unit, rules.shingle);
}

void read_ignore(const nlohmann::json& list, TextRules& rules) {
  if (!list.is_array() || !std::ranges::all_of(list, &nlohmann::json::is_string))
    refuse(R"(ignore must be an array of strings, such as ["case", "accents"])");
  for (const nlohmann::json& name : list)
    rules.*kIgnorables.at(
               choice_named<std::size_t>("thing to ignore", kIgnorableNames, name.get<std::string>())) = true;
}

nlohmann::json ignore_json(const TextRules& rules) {
  nlohmann::json list = nlohmann::json::array();
  for (std::size_t i = 0; i < kIgnorables.size(); ++i) {
    if (rules.*kIgnorables.at(i)) list.push_back(kIgnorableNames.at(i));
  }
  return list;
}

void read_synonyms(const nlohmann::json& object, TextRules& rules) {
  if (!object.is_object() || !std::ranges::all_of(object, &nlohmann::json::is_string))
    refuse(R"(synonyms must be an object that gives each word its replacement, such as {"bob": "robert"})");
  for (const auto& synonym : object.items()) rules.synonyms.emplace_back(synonym.key(), synonym.value());
  check_synonyms(rules);
}

nlohmann::json synonyms_json(const TextRules& rules) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [word, replacement] : rules.synonyms) object[word] = replacement;
  return object;
}

Algorithm fitting_algorithm(std::string_view name, Metric metric) {
  std::vector<std::string_view> fitting{name_of(Algorithm::automatic)};
  if (metric != Metric::none) {
    for (const Recipe* recipe : recipes_for(metric)) fitting.push_back(name_of(recipe->algorithm));
  }
  if (std::ranges::count(fitting, name) == 0) {
    refuse(fmt::format("the metric {} has no algorithm {}; choose one of: {}", name_of(metric), excerpt(name),
                       fmt::join(fitting, ", ")));
  }
  return algorithm_named(name);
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
    if (!applies(setting.key(), settings.metric)) refuse_setting(setting.key(), settings.metric);
  }
  if (settings.metric != Metric::none) read_threshold(object, settings);
  if (object.contains("bits")) settings.bits = integer_setting(object, "bits", 1, kMaxBits);
  if (object.contains("tokens")) read_tokens(text_setting(object, "tokens"), settings.text);
  if (object.contains("ignore")) read_ignore(object.at("ignore"), settings.text);
  if (object.contains("synonyms")) read_synonyms(object.at("synonyms"), settings.text);
  if (object.contains("algorithm"))
    settings.algorithm = fitting_algorithm(text_setting(object, "algorithm"), settings.metric);
  return settings;
}

nlohmann::json settings_to_json(const Settings& settings) {
  const nlohmann::json all{
      {"metric", name_of(settings.metric)},       {"radius", settings.threshold.numerator},
      {"similarity", settings.similarity},        {"bits", settings.bits},
      {"tokens", tokens_text(settings.text)},     {"ignore", ignore_json(settings.text)},
      {"synonyms", synonyms_json(settings.text)}, {"algorithm", name_of(settings.algorithm)}};
  nlohmann::json object;
  for (const std::string_view setting : settings_of(settings.metric)) object[setting] = all[setting];
  return object;
}

}  // namespace nearjoin
