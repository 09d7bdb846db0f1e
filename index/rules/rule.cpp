// Reads a rule from JSON, and writes it back with every default filled in.

#include "index/rules/rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "index/metrics/registry.h"

namespace nearjoin::index {
namespace {

using Json = nlohmann::json;

constexpr double kLargestWeight = 1e6;
constexpr std::size_t kMostFieldsJoined = 256;

[[noreturn]] void refuse_at(const std::string& path, std::string_view cause) {
  refuse(fmt::format("⟦rule⟧{}{}: {}", path.empty() ? "" : ", at ", path, cause));
}

// The JSON library copies by recursion, so nothing deeper than a rule can be is let near it.
bool nests_within(const Json& json, std::size_t levels) {
  return !json.is_structured() || (levels > 0 && std::ranges::all_of(json, [&](const Json& inner) {
                                     return nests_within(inner, levels - 1);
                                   }));
}

std::int64_t read_weight(const Json& json, const std::string& path, std::string_view name) {
  const double number = json.is_number() ? json.get<double>() : NAN;
  const double units = std::round(number * Rule::kUnitWeight);
  const bool is_sound = std::abs(number) <= kLargestWeight && units / Rule::kUnitWeight == number;
  if (!is_sound)
    refuse_at(path, fmt::format("{} must be a number of up to a million, with at most 6 decimals", name));
  return static_cast<std::int64_t>(units);
}

Json weight_to_json(std::int64_t units) {
  if (units % Rule::kUnitWeight == 0) return units / Rule::kUnitWeight;
  return static_cast<double>(units) / Rule::kUnitWeight;
}

bool read_alike(const Settings& one, const Settings& other) {
  return one.metric->parser == other.metric->parser && one.metric->values == other.metric->values &&
         one.text == other.text && one.bits == other.bits && one.date_order == other.date_order &&
         one.decimal_mark == other.decimal_mark && one.word_weights == other.word_weights;
}

class RuleReader {
 public:
  explicit RuleReader(Rule& rule) : rule_(rule) {}

  struct Place {
    std::string path;
    std::size_t depth = 0;
    bool is_weighed = false;  // it stands in the list of an at_least
    double say = 1;
  };

  // Leaves the node's full form in `written`.
  Rule::Node read(const Json& json, Place place, Json& written) {
    if (!json.is_object())
      refuse_at(place.path, R"(this must be an object, such as {"field": "email", "metric": "equal"})");
    Rule::Node node;
    if (json.contains("weight")) {
      if (!place.is_weighed) refuse_at(place.path, "a weight counts only in the list of an at_least");
      node.weight = read_weight(json["weight"], place.path, "weight");
      place.say *= static_cast<double>(std::max<std::int64_t>(node.weight, 0)) / Rule::kUnitWeight;
    }
    const int kinds = static_cast<int>(json.count("field") + json.count("all") + json.count("any") +
                                       json.count("at_least"));
    if (kinds != 1) refuse_at(place.path, "give exactly one of field, all, any and at_least");
    json.contains("field") ? read_clause(json, place, node, written) : read_group(json, place, node, written);
    if (place.is_weighed) written["weight"] = weight_to_json(node.weight);
    return node;
  }

 private:
  void read_group(const Json& json, const Place& place, Rule::Node& node, Json& written) {
    const bool weighs = json.contains("at_least");
    const std::string name = weighs ? "of" : json.contains("all") ? "all" : "any";
    for (const auto& member : json.items()) {
      if (member.key() != name && member.key() != "weight" && member.key() != "at_least")
        refuse_at(place.path, fmt::format("{} does not belong beside {}", excerpt(member.key()),
                                          weighs ? "at_least" : name));
    }
    if (!json.contains(name) || !json[name].is_array() || json[name].empty())
      refuse_at(place.path, fmt::format("{} must be a list of one or more clauses", name));
    if (place.depth == Rule::kMostDepth)
      refuse_at(place.path, fmt::format("all, any and at_least nest at most {} deep", Rule::kMostDepth));

    for (const Json& child : json[name]) {
      const std::string path =
          fmt::format("{}{}{}[{}]", place.path, place.path.empty() ? "" : ".", name, node.children.size());
      node.children.push_back(
          read(child, {path, place.depth + 1, weighs, place.say}, written[name].emplace_back()));
      (node.children.back().weight < 0 ? node.least : node.most) += node.children.back().weight;
    }
    node.needed = weighs          ? read_weight(json["at_least"], place.path, "at_least")
                  : name == "all" ? node.most
                                  : Rule::kUnitWeight;
    if (weighs) written["at_least"] = weight_to_json(node.needed);
    if (node.needed > node.most) {
      refuse_at(place.path, fmt::format("at_least is {}, but the weights add up to no more than {}",
                                        written["at_least"].dump(), weight_to_json(node.most).dump()));
    }
    std::ranges::stable_sort(node.children, {}, [&](const Rule::Node& child) { return effort_of(child); });
  }

  // A rough rank: groups take longest, then the clauses that measure a similarity.
  int effort_of(const Rule::Node& node) const {
    return !node.children.empty() ? 2 : rule_.clauses[node.clause].settings.has_similarity() ? 1 : 0;
  }

  void read_clause(const Json& json, const Place& place, Rule::Node& node, Json& written) {
    if (rule_.clauses.size() == Rule::kMostClauses)
      refuse_at(place.path, fmt::format("a rule has at most {} clauses", Rule::kMostClauses));
    const Json blank = json.value("blank", Json("differ"));
    if (blank != "match" && blank != "differ") refuse_at(place.path, R"(blank must be "match" or "differ")");
    node.clause = rule_.clauses.size();
    Rule::Clause& clause = rule_.clauses.emplace_back(Rule::Clause{.path = place.path,
                                                                   .settings = settings_of(json, place.path),
                                                                   .blank_matches = blank == "match",
                                                                   .say = place.say});
    clause.part = part_for({fields_of(json["field"], place.path), node.clause});

    written = settings_to_json(clause.settings);
    if (clause.settings.algorithm == kAutomatic) written.erase("algorithm");
    written["field"] = json["field"];
    written["blank"] = blank;
  }

  static Settings settings_of(Json json, const std::string& path) {
    for (const char* name : {"rule", "ttl"}) {
      if (json.contains(name)) refuse_at(path, fmt::format("a clause takes no {}", name));
    }
    if (!json.contains("metric")) refuse_at(path, R"(a clause needs a metric, such as "equal")");
    for (const char* name : {"field", "weight", "blank"}) json.erase(name);
    Settings settings;
    try {
      settings = settings_from_json(json);
    } catch (const Error& error) {
      refuse_at(path, verbatim(error.what()));  // within a rule, a setting is no flag or parameter
    }
    if (!settings.metric->compares_values())
      refuse_at(path, fmt::format("the metric {} compares no values", settings.metric->name));
    return settings;
  }

  std::vector<std::size_t> fields_of(const Json& json, const std::string& path) {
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

  std::size_t part_for(Rule::Part wanted) {
    const auto found = std::ranges::find_if(rule_.parts, [&](const Rule::Part& part) {
      return part.fields == wanted.fields &&
             read_alike(rule_.clauses[part.clause].settings, rule_.clauses[wanted.clause].settings);
    });
    const std::size_t number = found - rule_.parts.begin();
    if (number == rule_.parts.size()) rule_.parts.push_back(std::move(wanted));
    return number;
  }

  Rule& rule_;
};

}  // namespace

RuleSetting read_rule(const Json& json) {
  if (!nests_within(json, 2 * Rule::kMostDepth + 4))
    refuse_at("", fmt::format("all, any and at_least nest at most {} deep", Rule::kMostDepth));
  const auto rule = std::make_shared<Rule>();
  Json written;
  rule->root = RuleReader(*rule).read(json, {}, written);
  const auto if_blank = [&](std::size_t clause) { return truth_if(rule->clauses[clause].blank_matches); };
  if (Rule::evaluate(rule->root, if_blank) == Truth::yes) {
    refuse_at("",
              "two empty rows would meet it, and so an empty row would match every other; add a clause "
              "that must hold and that blanks do not meet");
  }
  return {rule, written.dump(), rule->fields};
}

}  // namespace nearjoin::index
