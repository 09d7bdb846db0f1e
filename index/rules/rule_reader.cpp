#include "index/rules/rule_reader.h"

#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "index/metrics/registry.h"

namespace nearjoin::index::rules {
namespace {

using Json = nlohmann::json;

constexpr double kLargestWeight = 1e6;
constexpr std::size_t kMostFieldsJoined = 256;

bool read_alike(const Settings& one, const Settings& other) {
  return one.metric->parser == other.metric->parser && one.metric->values == other.metric->values &&
         one.text == other.text && one.bits == other.bits && one.date_order == other.date_order &&
         one.decimal_mark == other.decimal_mark && one.word_weights == other.word_weights;
}

}  // namespace

void refuse_at(const std::string& path, std::string_view cause) {
  refuse(fmt::format("⟦rule⟧{}{}: {}", path.empty() ? "" : ", at ", path, cause));
}

void require_only(const Json& object, std::initializer_list<std::string_view> names,
                  const std::string& path) {
  for (const auto& member : object.items()) {
    if (std::ranges::count(names, member.key()) == 0)
      refuse_at(path, fmt::format("{} does not belong beside {}", excerpt(member.key()), *names.begin()));
  }
}

std::int64_t read_weight(const Json& json, const std::string& path, std::string_view name) {
  const double number = json.is_number() ? json.get<double>() : NAN;
  const double units = std::round(number * Rule::kUnitWeight);
  const bool is_sound = std::abs(number) <= kLargestWeight && units / Rule::kUnitWeight == number;
  if (!is_sound)
    refuse_at(path, fmt::format("{} must be a number of up to a million, with at most 6 decimals", name));
  return static_cast<std::int64_t>(units);
}

std::size_t ClauseReader::add(Json json, const std::string& path) {
  if (rule_.clauses.size() == Rule::kMostClauses)
    refuse_at(path, fmt::format("a rule has at most {} clauses", Rule::kMostClauses));
  const Json field = std::move(json["field"]);
  json.erase("field");
  const std::size_t number = rule_.clauses.size();
  rule_.clauses.push_back({.path = path, .settings = settings_of(std::move(json), path)});
  rule_.clauses[number].part = part_for(field, number);
  return number;
}

std::size_t ClauseReader::part_for(const Json& field, std::size_t clause) {
  Rule::Part wanted{fields_of(field, rule_.clauses[clause].path), clause};
  const auto found = std::ranges::find_if(rule_.parts, [&](const Rule::Part& part) {
    return part.fields == wanted.fields &&
           read_alike(rule_.clauses[part.clause].settings, rule_.clauses[clause].settings);
  });
  const std::size_t number = found - rule_.parts.begin();
  if (number == rule_.parts.size()) rule_.parts.push_back(std::move(wanted));
  return number;
}

const Json& ClauseReader::table_for(const Json& json, const std::string& path) const {
  if (!json.is_string()) return json;
  const auto table = tables_.find(json.get<std::string>());
  if (table == tables_.end())
    refuse_at(path, fmt::format("the rule's tables have none named {}", excerpt(json.get<std::string>())));
  return *table;
}

Settings ClauseReader::settings_of(Json json, const std::string& path) const {
  for (const char* name : {"rule", "ttl"}) {
    if (json.contains(name)) refuse_at(path, fmt::format("a clause takes no {}", name));
  }
  if (!json["metric"].is_string() || json["metric"] == kRule.name)
    refuse_at(path, R"(a clause needs a metric, such as "equal")");
  if (json.contains("word_weights")) json["word_weights"] = Json(table_for(json["word_weights"], path));
  Settings settings;
  try {
    settings = settings_for(metric_of_clause(json["metric"].get<std::string>()), json);
  } catch (const Error& error) {
    refuse_at(path, verbatim(error.what()));  // within a rule, a setting is no flag or parameter
  }
  if (!settings.metric->compares_values())
    refuse_at(path, fmt::format("the metric {} compares no values", settings.metric->name));
  return settings;
}

std::vector<std::size_t> ClauseReader::fields_of(const Json& json, const std::string& path) {
  const Json names = json.is_array() ? json : Json::array({json});
  const auto is_a_name = [](const Json& name) { return name.is_string() && name != ""; };
  if (names.empty() || names.size() > kMostFieldsJoined || !std::ranges::all_of(names, is_a_name))
    refuse_at(path, fmt::format("field must be a name, or a list of 1 to {} names", kMostFieldsJoined));
  std::vector<std::size_t> numbers;
  for (const std::string name : names) {
    numbers.push_back(std::ranges::find(rule_.fields, name) - rule_.fields.begin());
    if (numbers.back() == rule_.fields.size()) rule_.fields.push_back(name);
  }
  return numbers;
}

}  // namespace nearjoin::index::rules
