#pragma once

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"
#include "tests/support/plain_score.h"
#include "tests/support/scenario.h"

// Random rules over a skewed table with blanks, and what they mean by the manual.
namespace nearjoin {

inline std::string random_cell(const std::string& field, Dice& dice) {
  const auto skewed = [&](std::size_t bound) { return dice.below(1 + dice.below(bound)); };
  if (dice.one_in(field == "country" ? 3 : 8)) return "";
  if (field == "country") return dice.one_in(8) ? "fr" : "uk";
  if (field == "code") return fmt::format("c{}", skewed(150));
  if (field == "hash") return fmt::format("{:04x}", dice.below(1 << 16));
  std::string text;
  for (std::size_t left = 2 + dice.below(5); left > 0; --left)
    text += field == "tags" ? fmt::format("t{} ", skewed(60))
                            : std::string(1, static_cast<char>('a' + skewed(12)));
  return text;
}

inline Cells random_cells(Dice& dice) {
  Cells cells;
  for (const char* field : {"country", "code", "hash", "name", "town", "tags"})
    cells[field] = random_cell(field, dice);
  return cells;
}

inline Cells cells_near(Cells cells, Dice& dice) {
  for (auto& [field, cell] : cells) {
    if (dice.one_in(4)) cell = random_cell(field, dice);
    if (dice.one_in(3) && !cell.empty()) cell[0] = dice.pick({'a', 'b', 'c'});
  }
  return cells;
}

inline nlohmann::json random_node(Dice& dice, unsigned depth) {
  static const auto clauses = R"([
      {"field": "country", "metric": "equal"}, {"field": "code", "metric": "equal"},
      {"field": "town", "metric": "equal"}, {"field": "name", "metric": "osa", "radius": 1},
      {"field": "name", "metric": "levenshtein", "radius": 2}, {"field": "town", "metric": "indel", "radius": 2},
      {"field": "name", "metric": "jaro_winkler", "similarity": 0.85},
      {"field": "town", "metric": "levenshtein", "similarity": 0.7},
      {"field": "hash", "metric": "hamming", "bits": 16, "radius": 3},
      {"field": "tags", "metric": "jaccard", "tokens": "whitespace", "similarity": 0.5},
      {"field": ["town", "tags"], "metric": "jaccard", "tokens": "whitespace", "similarity": 0.6}])"_json;
  nlohmann::json node;
  if (depth == 0 || (depth < 3 && dice.one_in(2))) {
    node = dice.pick(clauses);
    if (dice.one_in(5)) node["blank"] = "match";
    return node;
  }
  const std::string kind = dice.pick<const char*>({"all", "all", "any", "of", "of"});
  for (std::size_t left = 2 + dice.below(3); left > 0; --left) {
    nlohmann::json& child = node[kind].emplace_back(random_node(dice, depth - 1));
    if (kind == "of") child["weight"] = dice.pick({-2.0, -1.0, 0.5, 1.0, 1.0, 2.0, 3.0});
  }
  if (kind == "of") node["at_least"] = dice.pick({0.0, 1.0, 2.0, 2.5, 3.0, 4.0});
  return node;
}

// Draws until a rule is not refused.
inline index::Settings random_rule(Dice& dice, const std::string& algorithm) {
  for (;;) {
    try {
      return index::settings_from_json({{"rule", random_node(dice, 3)}, {"algorithm", algorithm}});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::bad_request) throw;
    }
  }
}

inline nlohmann::json random_word_weights(Dice& dice) {
  nlohmann::json weights{{"others", 1 + dice.below(32)}};
  for (int word = 0; word < 8; ++word)
    weights[std::to_string(1 + dice.below(32))].push_back(fmt::format("t{}", word));
  return weights;
}

// It scores the pairs that meet a random rule or a cosine.
inline nlohmann::json random_scored_rule(Dice& dice) {
  nlohmann::json score = R"({"of": [
      {"field": "code", "metric": "equal", "by_distance": [[0, 5], [1, -1.5]], "common": {"1.5": ["c0", "c1"], "3": ["c2"]}},
      {"field": "name", "metric": "osa", "by_distance": [[0, 4], [1, 3.3], [4, -2]], "or_swapped": "town"},
      {"field": "town", "metric": "levenshtein", "by_similarity": [[0.3, -1], [0.6, 2.1], [0.9, 2]], "or_swapped": "name"},
      {"field": "tags", "metric": "cosine", "by_similarity": [[0, -2], [1, 6]]}]})"_json;
  score["of"][3]["word_weights"] = random_word_weights(dice);
  score["at_least"] = dice.pick({-1.0, 2.0, 5.0, 9.5, 30.0});
  if (dice.one_in(2)) score["and"] = R"([{"at_least": 1, "from": ["name", "tags"]}])"_json;
  if (dice.one_in(2)) score["or_equal_in"] = 1 + dice.below(4);
  const nlohmann::json cosine{{"field", "tags"},
                              {"metric", "cosine"},
                              {"similarity", dice.pick({0.3, 0.5, 0.8})},
                              {"word_weights", random_word_weights(dice)}};
  const nlohmann::json tree = nlohmann::json::parse(random_rule(dice, "passes").rule.json);
  return {{"score", score}, {"among", {{dice.one_in(3) ? "all" : "any", {cosine, tree}}}}};
}

class PlainRule {
 public:
  explicit PlainRule(const index::Settings& settings) : root_(nlohmann::json::parse(settings.rule.json)) {}

  // Gives kAnyDistance unless the rows match.
  index::Distance distance(const Cells& a, const Cells& b) const {
    Score score;
    const bool has_score = root_.contains("score");
    if (!holds(has_score ? root_["among"] : root_, a, b, 1, score)) return index::kAnyDistance;
    if (has_score) return PlainScore(root_["score"], a, b).distance();
    return {score.all == 0 ? 0 : static_cast<std::uint64_t>(std::llround(10'000 * score.lacking / score.all)),
            10'000};
  }

 private:
  struct Score {
    double all = 0;
    double lacking = 0;
  };

  static std::string text_of(const nlohmann::json& field, const Cells& cells) {
    if (field.is_string()) return cells.at(field);
    const std::string joined = cells.at(field[0]) + " " + cells.at(field[1]);
    return joined == " " ? "" : joined;
  }

  static double measure(const nlohmann::json& clause, const std::string& a, const std::string& b) {
    const std::string metric = clause["metric"];
    if (metric == "hamming") return std::popcount(std::stoul(a, nullptr, 16) ^ std::stoul(b, nullptr, 16));
    if (metric == "jaccard") {
      const auto either = static_cast<double>(plain_words(a + " " + b).size());
      return (2 * either - static_cast<double>(plain_words(a).size() + plain_words(b).size())) / either;
    }
    if (clause.contains("similarity")) {
      const index::Distance share = metric == "cosine"
                                        ? plain_cosine(a, b, clause.value("word_weights", nlohmann::json()))
                                    : metric == "jaro_winkler" ? plain_jaro_winkler(a, b)
                                                               : plain_levenshtein_share(a, b);
      return static_cast<double>(share.numerator) / static_cast<double>(share.denominator);
    }
    const auto plain = metric == "equal"   ? plain_equal
                       : metric == "osa"   ? plain_osa
                       : metric == "indel" ? plain_indel
                                           : plain_levenshtein;
    return static_cast<double>(plain(a, b).numerator);
  }

  static bool holds(const nlohmann::json& node, const Cells& a, const Cells& b, double say, Score& score) {
    if (node.contains("field")) {
      const std::string ours = text_of(node["field"], a);
      const std::string theirs = text_of(node["field"], b);
      if (ours.empty() || theirs.empty()) return node["blank"] == "match";
      const double distance = measure(node, ours, theirs);
      const double radius = node.value("radius", 1 - node.value("similarity", 1.0));
      const bool is_near = distance <= radius + 1e-9;
      const double similarity = distance == 0 ? 1 : 1 - distance / (node.contains("radius") ? 2 * radius : 1);
      score.all += say;
      score.lacking += say * (is_near ? 1 - similarity : 1);
      return is_near;
    }
    const nlohmann::json& children = node[node.contains("all") ? "all" : node.contains("any") ? "any" : "of"];
    double sum = 0;
    for (const nlohmann::json& child : children) {
      const double weight = child.value("weight", 1.0);
      sum += holds(child, a, b, say * std::max(weight, 0.0), score) ? weight : 0;
    }
    return sum >= node.value("at_least", node.contains("all") ? static_cast<double>(children.size()) : 1.0);
  }

  nlohmann::json root_;
};

inline std::string value_under(const index::Settings& settings, const Cells& cells) {
  std::string problem;
  const std::string json = nlohmann::json(cells).dump();
  std::string value(
      settings.metric->parser(settings, false)->parse({formats::RawValue::Kind::other, json}, problem).value);
  if (!problem.empty()) throw Error(ErrorCode::bad_value, problem);
  return value;
}

inline Scenario rule_scenario(std::string name, const index::Settings& settings, std::size_t rows) {
  const auto known =
      std::make_shared<std::map<std::string, Cells, std::less<>>>();  // the cells behind each value
  const auto value_of = [=](const Cells& cells) {
    return known->emplace(value_under(settings, cells), cells).first->first;
  };
  return {
      .name = std::move(name),
      .settings = settings,
      .rows = rows,
      .distance =
          [known, rule = PlainRule(settings)](std::string_view a, std::string_view b) {
            return rule.distance(known->find(a)->second, known->find(b)->second);
          },
      .fresh_value = [=](Dice& dice) { return value_of(random_cells(dice)); },
      .value_near = [=](Dice& dice,
                        const std::string& value) { return value_of(cells_near(known->at(value), dice)); },
      .tighter = {1, 4},
      .looser = {1},
      .loosest = {1}};
}

// Under the second, many rows match others but not their own copies.
inline std::vector<Scenario> rule_scenarios() {
  const auto rule = [](const char* json) {
    return index::settings_from_json({{"rule", nlohmann::json::parse(json)}, {"algorithm", "passes"}});
  };
  return {rule_scenario("rule_with_blanks", rule(R"({"any": [{"field": "code", "metric": "equal"},
              {"all": [{"field": "name", "metric": "osa", "radius": 1},
                       {"field": "country", "metric": "equal", "blank": "match"}]}]})"),
                        120),
          rule_scenario("rule_with_a_veto",
                        rule(R"({"at_least": 2, "of": [{"field": "code", "metric": "equal", "weight": 2},
              {"field": "town", "metric": "equal"}, {"field": "name", "metric": "equal", "weight": -2}]})"),
                        120),
          rule_scenario("rule_with_a_score", rule(R"({"among": {"any": [{"field": "code", "metric": "equal"},
              {"field": "tags", "metric": "cosine", "similarity": 0.7, "word_weights": {"others": 5, "2": ["t0", "t1"]}}]},
              "score": {"at_least": 4, "or_equal_in": 2, "of": [
                {"field": "name", "metric": "osa", "by_distance": [[0, 4], [3, -2]], "or_swapped": "town"},
                {"field": "code", "metric": "equal", "by_distance": [[0, 3], [1, -1]], "common": {"1": ["c0"]}}]}})"),
                        120)};
}

}  // namespace nearjoin
