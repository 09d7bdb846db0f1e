// Reads a rule from JSON, and writes it back with every default filled in.

#include "index/rules/rule.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "index/metrics/registry.h"
#include "index/metrics/weighted.h"
#include "index/rules/rule_reader.h"

namespace nearjoin::index {
namespace {

using Json = nlohmann::json;
using rules::read_weight;
using rules::refuse_at;

// The JSON library copies by recursion, so nothing deeper than a rule can be is let near it.
bool nests_within(const Json& json, std::size_t levels) {
  return !json.is_structured() || (levels > 0 && std::ranges::all_of(json, [&](const Json& inner) {
                                     return nests_within(inner, levels - 1);
                                   }));
}

Json weight_to_json(std::int64_t units) {
  if (units % Rule::kUnitWeight == 0) return units / Rule::kUnitWeight;
  return static_cast<double>(units) / Rule::kUnitWeight;
}

class TreeReader {
 public:
  // Clauses that have no say in the similarity are merged if they are the same, and so measured only once.
  TreeReader(rules::ClauseReader& clauses, bool merges_clauses)
      : clauses_(clauses), rule_(clauses.rule()), merges_clauses_(merges_clauses) {}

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
    rules::require_only(json, {weighs ? "at_least" : std::string_view(name), name, "weight"}, place.path);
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

  void read_clause(Json json, const Place& place, Rule::Node& node, Json& written) {
    json.erase("weight");
    const std::size_t next = rule_.clauses.size();
    node.clause = merges_clauses_ ? numbers_.emplace(json.dump(), next).first->second : next;
    const Json blank = json.value("blank", Json("differ"));
    if (blank != "match" && blank != "differ") refuse_at(place.path, R"(blank must be "match" or "differ")");
    json.erase("blank");
    if (node.clause == next) clauses_.add(json, place.path);
    Rule::Clause& clause = rule_.clauses[node.clause];
    clause.blank_matches = blank == "match";
    clause.say = place.say;
    if (clause.settings.metric == &kFuzzy)
      refuse_at(place.path, "the metric fuzzy has no index, so it is only for a score; use cosine here");

    written = settings_to_json(clause.settings);
    if (clause.settings.algorithm == kAutomatic) written.erase("algorithm");
    if (json.contains("word_weights")) written["word_weights"] = json["word_weights"];
    written["field"] = json["field"];
    written["blank"] = blank;
  }

  rules::ClauseReader& clauses_;
  Rule& rule_;
  bool merges_clauses_;
  std::map<std::string, std::size_t> numbers_;
};

// Returns the rule's full form.
Json read_whole(Json json, Rule& rule) {
  Json tables = Json::object();
  if (json.contains("tables")) {
    tables = std::move(json["tables"]);
    json.erase("tables");
    if (!tables.is_object()) refuse_at("tables", "this must be an object, with a table under each name");
  }
  rules::ClauseReader clauses(rule, tables);
  Json written;
  if (json.contains("score")) {
    rules::require_only(json, {"score", "among"}, "");
    if (!json.contains("among"))
      refuse_at("", "a score needs among, a rule that says which pairs are scored");
    rule.root = TreeReader(clauses, /*merges_clauses=*/true).read(json["among"], {"among"}, written["among"]);
    rule.score = std::make_shared<Scorecard>(rules::read_scorecard(json["score"], clauses));
    written["score"] = std::move(json["score"]);
  } else {
    rule.root = TreeReader(clauses, /*merges_clauses=*/false).read(json, {}, written);
  }
  if (!tables.empty()) written["tables"] = std::move(tables);
  return written;
}

}  // namespace

RuleSetting read_rule(const Json& json) {
  if (!nests_within(json, 2 * Rule::kMostDepth + 5))
    refuse_at("", fmt::format("all, any and at_least nest at most {} deep", Rule::kMostDepth));
  const auto rule = std::make_shared<Rule>();
  const Json written = read_whole(json, *rule);
  const auto if_blank = [&](std::size_t clause) { return truth_if(rule->clauses[clause].blank_matches); };
  if (Rule::evaluate(rule->root, if_blank) == Truth::yes) {
    refuse_at("",
              "two empty rows would meet it, and so an empty row would match every other; add a clause "
              "that must hold and that blanks do not meet");
  }
  const auto has_conventions = [](const Rule::Clause& clause) { return clause.settings.has_conventions(); };
  return {rule, written.dump(), rule->fields, std::ranges::any_of(rule->clauses, has_conventions)};
}

}  // namespace nearjoin::index
