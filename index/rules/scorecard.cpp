#include "index/rules/scorecard.h"

#include <fmt/core.h>

#include <charconv>
#include <numeric>

#include "base/text.h"
#include "index/rules/rule_reader.h"

namespace nearjoin::index {
namespace {

using Json = nlohmann::json;
using rules::read_weight;
using rules::refuse_at;

constexpr std::int64_t kUnit = Rule::kUnitWeight;
constexpr std::size_t kMostPoints = 64;
constexpr std::size_t kMostBars = 64;

// Rounds down, and stops at the largest number. Dividing 128 bits is slow, and seldom needed.
std::uint64_t scaled(std::uint64_t number, std::uint64_t times, std::uint64_t over) {
  const __uint128_t product = __uint128_t{number} * times;
  if (product <= UINT64_MAX) return static_cast<std::uint64_t>(product) / over;
  return std::min<__uint128_t>(product / over, UINT64_MAX);
}

std::vector<Scorecard::Point> read_curve(const Json& json, bool by_similarity, const std::string& path) {
  const char* const measure = by_similarity ? "similarity" : "distance";
  const auto is_a_point = [](const Json& point) { return point.is_array() && point.size() == 2; };
  if (!json.is_array() || json.size() < 2 || json.size() > kMostPoints ||
      !std::ranges::all_of(json, is_a_point))
    refuse_at(path, fmt::format("by_{0} must be a list of 2 to {1} points, each [{0}, weight]", measure,
                                kMostPoints));
  std::vector<Scorecard::Point> curve;
  for (const Json& point : json) {
    const std::int64_t at = read_weight(point[0], path, measure);
    if (at < 0 || (by_similarity && at > kUnit))
      refuse_at(path, fmt::format("no {} is {}", measure, point[0].dump()));
    curve.push_back({by_similarity ? kUnit - at : at, read_weight(point[1], path, "a weight")});
  }
  std::ranges::sort(curve, {}, &Scorecard::Point::distance);
  if (std::ranges::adjacent_find(curve, {}, &Scorecard::Point::distance) != curve.end())
    refuse_at(path, fmt::format("two points have the same {}", measure));
  return curve;
}

void read_caps(const Json& table, const Rule::Clause& clause, Scorecard::Item& item) {
  constexpr const char* kShape =
      R"(common must be an object such as {"4": ["Smith", "Jones"], "5.5": ["Lee"]})";
  if (!table.is_object() || clause.settings.metric->parser == nullptr) refuse_at(clause.path, kShape);
  const auto parser = clause.settings.metric->parser(clause.settings, /*gives_originals=*/false);
  for (const auto& [name, values] : table.items()) {
    if (!values.is_array() || !std::ranges::all_of(values, &Json::is_string)) refuse_at(clause.path, kShape);
    const std::int64_t cap = read_weight(Json::parse(name, nullptr, /*allow_exceptions=*/false), clause.path,
                                         "a weight in common");
    item.lowest_cap = std::min(item.lowest_cap, cap);
    for (const Json& text : values) {
      std::string problem;
      const std::string_view value =
          parser->parse({formats::RawValue::Kind::text, text.get_ref<const std::string&>()}, problem).value;
      std::int64_t& listed = item.caps.emplace(value, cap).first->second;
      listed = std::min(listed, cap);
    }
  }
}

Scorecard::Item read_item(const Json& json, const std::string& path, rules::ClauseReader& clauses) {
  if (!json.is_object() || json.count("by_similarity") + json.count("by_distance") != 1)
    refuse_at(path, "this must be an object with a field, a metric, and by_similarity or by_distance");
  const bool by_similarity = json.contains("by_similarity");
  Scorecard::Item item{
      .curve = read_curve(json[by_similarity ? "by_similarity" : "by_distance"], by_similarity, path)};
  for (const Scorecard::Point& point : item.curve) item.most = std::max(item.most, point.weight);

  Json clause = json;
  for (const char* name : {"by_similarity", "by_distance", "or_swapped", "common"}) clause.erase(name);
  if (clause.contains("similarity") || clause.contains("radius"))
    refuse_at(path, "in a score, the points take the place of a threshold");
  // The clause's threshold is the last point, past which nothing need be measured.
  const std::int64_t furthest = item.curve.back().distance;
  if (by_similarity) {
    clause["similarity"] = static_cast<double>(std::max<std::int64_t>(kUnit - furthest, 1)) / kUnit;
  } else if (clause["metric"] != "equal") {
    clause["radius"] = static_cast<double>(furthest) / kUnit;
  }
  item.clause = clauses.add(std::move(clause), path);
  if (json.contains("or_swapped")) item.swapped_part = clauses.part_for(json["or_swapped"], item.clause);
  if (json.contains("common"))
    read_caps(clauses.table_for(json["common"], path), clauses.rule().clauses[item.clause], item);
  return item;
}

Scorecard::Bar read_bar(const Json& json, const Json& items, const std::string& path) {
  if (!json.is_object() || !json.contains("at_least") || !json.value("from", Json()).is_array())
    refuse_at(path, R"(this must be an object such as {"at_least": 2, "from": ["first_name", "born"]})");
  rules::require_only(json, {"at_least", "from"}, path);
  Scorecard::Bar bar{.needed = read_weight(json["at_least"], path, "at_least")};
  for (const Json& field : json["from"]) {
    const auto item = std::ranges::find_if(items, [&](const Json& one) { return one["field"] == field; });
    if (item == items.end()) refuse_at(path, fmt::format("the score has no field {}", excerpt(field.dump())));
    bar.items.push_back(item - items.begin());
  }
  return bar;
}

}  // namespace

std::int64_t Scorecard::Item::weight_at(Distance distance) const {
  if (distance == kAnyDistance) return curve.back().weight;
  const auto at = static_cast<std::int64_t>(std::min<std::uint64_t>(
      scaled(distance.numerator, kUnit, distance.denominator), curve.back().distance));
  const auto far = std::ranges::find_if(curve, [&](const Point& point) { return point.distance >= at; });
  if (far == curve.begin()) return far->weight;
  const Point& near = *(far - 1);
  const auto change = static_cast<std::int64_t>(
      scaled(std::abs(far->weight - near.weight), at - near.distance, far->distance - near.distance));
  return near.weight + (far->weight < near.weight ? -change : change);
}

Scorecard rules::read_scorecard(const Json& json, ClauseReader& clauses) {
  if (!json.is_object() || !json.contains("at_least") || !json.contains("of") || !json["of"].is_array() ||
      json["of"].empty())
    refuse_at("score", "this must be an object with at_least, and a list of one or more fields in of");
  require_only(json, {"at_least", "of", "and", "or_equal_in"}, "score");
  std::vector<Rule::Part>& parts = clauses.rule().parts;
  const std::size_t parts_before = parts.size();
  Scorecard score{.bars = {{.needed = read_weight(json["at_least"], "score", "at_least")}}};
  for (const Json& item : json["of"]) {
    score.bars[0].items.push_back(score.items.size());
    score.items.push_back(read_item(item, fmt::format("score.of[{}]", score.items.size()), clauses));
  }
  for (Rule::Part& part : std::span(parts).subspan(parts_before)) part.is_only_scored = true;

  const Json bars = json.value("and", Json::array());
  if (!bars.is_array() || bars.size() > kMostBars)
    refuse_at("score", fmt::format("and must be a list of up to {} further sums", kMostBars));
  for (const Json& bar : bars)
    score.bars.push_back(read_bar(bar, json["of"], fmt::format("score.and[{}]", score.bars.size() - 1)));
  if (json.contains("or_equal_in")) {
    if (!json["or_equal_in"].is_number_integer() || json["or_equal_in"] < 1)
      refuse_at("score", "or_equal_in must be a number of fields, from 1");
    score.enough_equal = json["or_equal_in"];
  }
  return score;
}

}  // namespace nearjoin::index
