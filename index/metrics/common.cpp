#include "index/metrics/common.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/strings.h"
#include "index/metrics/weighted.h"
#include "index/text/word_weights.h"

namespace nearjoin::index {
namespace {

constexpr std::array<std::string_view, 3> kUnitNames{"words", "whitespace", "chars"};

constexpr std::array<std::string_view, 4> kIgnorableNames{"case", "accents", "punctuation", "spaces"};
constexpr std::array kIgnorables{&TextRules::ignore_case, &TextRules::ignore_accents,
                                 &TextRules::ignore_punctuation, &TextRules::ignore_spaces};

constexpr unsigned kMaxShingle = 1000;
constexpr std::uint32_t kMaxRadius = std::numeric_limits<std::int32_t>::max();

std::uint32_t integer_in(const nlohmann::json& value, const char* name, std::uint32_t least,
                         std::uint32_t most) {
  // An unsigned number past the signed range turns negative here, and is refused with the others.
  const std::int64_t number = value.is_number_integer() ? value.get<std::int64_t>() : -1;
  if (number < least || number > most)
    refuse(fmt::format("⟦{}⟧ must be an integer from {} to {}", name, least, most));
  return static_cast<std::uint32_t>(number);
}

void read_tokens(const nlohmann::json& value, Settings& settings) {
  if (!value.is_string()) refuse("⟦tokens⟧ must be a string");
  const std::string_view text = value.get_ref<const std::string&>();
  TextRules& rules = settings.text;
  const std::string_view unit = text.substr(0, text.find(':'));
  rules.unit = static_cast<TokenUnit>(std::ranges::find(kUnitNames, unit) - kUnitNames.begin());
  if (text == "words" || text == "whitespace") return;
  if (text.starts_with("words:") || text.starts_with("chars:")) {
    const char* const end = text.data() + text.size();
    const auto [read_to, failure] = std::from_chars(&text[unit.size()] + 1, end, rules.shingle);
    if (read_to == end && failure == std::errc{} && rules.shingle >= 1 && rules.shingle <= kMaxShingle)
      return;
  }
  refuse(fmt::format("⟦tokens⟧ must be words, whitespace, words:N or chars:N, with N from 1 to {}, not {}",
                     kMaxShingle, excerpt(text)));
}

nlohmann::json write_tokens(const Settings& settings) {
  const TextRules& rules = settings.text;
  const std::string_view unit = kUnitNames.at(static_cast<std::size_t>(rules.unit));
  if (rules.shingle == 1 && rules.unit != TokenUnit::chars) return std::string(unit);
  return fmt::format("{}:{}", unit, rules.shingle);
}

void read_ignore(const nlohmann::json& list, Settings& settings) {
  if (!list.is_array() || !std::ranges::all_of(list, &nlohmann::json::is_string))
    refuse(R"(⟦ignore⟧ must be an array of strings, such as ["case", "accents"])");
  for (const nlohmann::json& name : list)
    settings.text.*kIgnorables.at(choice_named<std::size_t>("thing to ignore", kIgnorableNames,
                                                            name.get<std::string>())) = true;
}

nlohmann::json write_ignore(const Settings& settings) {
  nlohmann::json list = nlohmann::json::array();
  for (std::size_t i = 0; i < kIgnorables.size(); ++i) {
    if (settings.text.*kIgnorables.at(i)) list.push_back(kIgnorableNames.at(i));
  }
  return list;
}

void read_synonyms(const nlohmann::json& object, Settings& settings) {
  if (!object.is_object() || !std::ranges::all_of(object, &nlohmann::json::is_string))
    refuse(R"(⟦synonyms⟧ must be an object that gives each word its replacement, such as {"bob": "robert"})");
  for (const auto& synonym : object.items())
    settings.text.synonyms.emplace_back(synonym.key(), synonym.value());
  check_synonyms(settings.text);
}

nlohmann::json write_synonyms(const Settings& settings) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& [word, replacement] : settings.text.synonyms) object[word] = replacement;
  return object;
}

}  // namespace

constexpr Setting kRadiusSetting{
    "radius",
    [](const nlohmann::json& value, Settings& settings) {
      // Some metrics take a decimal radius, so clients may well write 2 as 2.0.
      const double number = value.is_number() ? value.get<double>() : -1;
      const bool fits = number >= 0 && number <= kMaxRadius && number == std::floor(number);
      if (!fits) refuse(fmt::format("⟦radius⟧ must be an integer from 0 to {}", kMaxRadius));
      settings.threshold = {static_cast<std::uint64_t>(number)};
    },
    [](const Settings& settings) {
      return settings.has_similarity() ? nlohmann::json() : nlohmann::json(settings.threshold.numerator);
    },
    "the largest distance that counts as a match"};

constexpr Setting kSimilaritySetting{"similarity",
                                     [](const nlohmann::json& value, Settings& settings) {
                                       settings.similarity = value.is_number() ? value.get<double>() : 0;
                                       settings.threshold = threshold_of_similarity(settings.similarity);
                                     },
                                     [](const Settings& settings) {
                                       return settings.has_similarity() ? nlohmann::json(settings.similarity)
                                                                        : nlohmann::json();
                                     },
                                     "the least that counts as a match, such as 0.8"};

constexpr Setting kBitsSetting{"bits",
                               [](const nlohmann::json& value, Settings& settings) {
                                 settings.bits = integer_in(value, "bits", 1, kMaxBits);
                               },
                               [](const Settings& settings) { return nlohmann::json(settings.bits); }};

constexpr Setting kTokensSetting{"tokens", read_tokens, write_tokens};
constexpr Setting kIgnoreSetting{"ignore", read_ignore, write_ignore};
constexpr Setting kSynonymsSetting{"synonyms", read_synonyms, write_synonyms};

constexpr Setting kWordWeightsSetting{
    "word_weights",
    [](const nlohmann::json& value, Settings& settings) {
      settings.word_weights = {std::make_shared<WordWeights>(value), value.dump()};
    },
    [](const Settings& settings) {
      return settings.word_weights.weights ? nlohmann::json::parse(settings.word_weights.json)
                                           : nlohmann::json();
    }};

}  // namespace nearjoin::index
