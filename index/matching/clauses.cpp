#include "index/matching/clauses.h"

#include <fmt/format.h>

#include "base/parallel.h"

namespace nearjoin::index::matching {
namespace {

using Json = nlohmann::json;

// In the order of the kinds.
constexpr std::array<std::string_view, 8> kMetrics{"jaro_winkler", "fuzzy", "fuzzy",   "osa",
                                                   "osa",          "equal", "numeric", "date"};

bool goes_by_distance(Kind kind) { return kind == Kind::unique || kind == Kind::date; }

Json rounded(double number, double steps) {
  const double value = std::round(number * steps) / steps;
  return value == std::floor(value) ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json points_of(const Curve& curve, Kind kind) {
  Json points = Json::array();
  for (const auto [closeness, weight] : curve.points) {
    const Json point{goes_by_distance(kind) ? rounded(-closeness, 1) : rounded(closeness, 100),
                     rounded(weight, 10)};
    if (!points.empty() && points.back()[0] == point[0]) points.erase(points.size() - 1);
    // A point between two of the same weight says nothing.
    if (points.size() > 1 && points.back()[1] == point[1] && points[points.size() - 2][1] == point[1])
      points.erase(points.size() - 1);
    points.push_back(point);
  }
  return points;
}

}  // namespace

Clauses::Clauses(const Sheet& sheet, const Survey& survey)
    : sheet_(sheet), survey_(survey), rarities_(survey.fields.size()) {
  std::vector<Json> weights(survey.fields.size());
  parallel_for(survey.fields.size(), [&](std::size_t i) {
    const Field& field = survey.fields[i];
    if (field.has_words()) weights[i] = word_weights_of(field);
    // Where a name is all there is to go by, its being frequent only means that the thing is.
    const bool names_alone = survey.fields.size() == 1 || field.role == Field::Role::company;
    if (!names_alone && field.columns.size() == 1 && field.kind != Kind::prose) rarities_[i].emplace(field);
  });
  for (std::size_t field = 0; field < weights.size(); ++field) {
    if (!weights[field].is_null()) word_weights_[table_name(field, "words")] = std::move(weights[field]);
    add_candidates(field);
  }
}

Json Clauses::names_of(std::span<const std::size_t> columns) const {
  Json names;
  for (const std::size_t column : columns) names.push_back(sheet_.first().columns[column].name);
  return names.size() == 1 ? names[0] : names;
}

std::string Clauses::table_name(std::size_t field, std::string_view contents) const {
  const std::vector<std::size_t>& columns = survey_.fields[field].columns;
  if (columns.size() > 1) return fmt::format("all {}", contents);
  return fmt::format("{} of {}", contents, sheet_.first().columns[columns[0]].name);
}

Json Clauses::reading_of(std::size_t field, std::string_view metric) const {
  Json clause{{"field", names_of(survey_.fields[field].columns)}, {"metric", metric}};
  if (metric == "numeric" || metric == "date") {
    clause[metric == "date" ? "date_order" : "decimal"] = survey_.fields[field].convention;
  } else if (metric == "fuzzy" || metric == "cosine") {
    clause["ignore"] = {"case", "accents", "punctuation"};
    clause["word_weights"] = table_name(field, "words");
  } else {
    clause["ignore"] = {"case", "accents", "punctuation", "spaces"};
  }
  return clause;
}

void Clauses::add_candidates(std::size_t field) {
  const Field& about = survey_.fields[field];
  const FieldSet own = about.columns.size() > 1 ? ~FieldSet{0} : FieldSet{1} << field;
  const auto add = [&](std::string_view metric, const char* threshold, const Json& value, double keys) {
    Json clause = reading_of(field, metric);
    if (threshold != nullptr) clause[threshold] = value;
    candidates_.push_back({clause, own, keys});
  };
  if (about.kind == Kind::number) return;
  if (about.columns.size() == 1 && !about.has_lists && about.kind != Kind::prose) {
    add("equal", nullptr, {}, 1);
    if (about.length >= 4 && about.kind != Kind::unique)
      add("osa", "radius", about.length < 16 ? 1 : 2, about.length < 16 ? 3 : 8);
  }
  if (about.has_words()) {
    for (const double similarity : {0.75, 0.5, 0.3, 0.15})
      add("cosine", "similarity", similarity,
          1 + std::min(about.length / 7, 100.0) * (1 - similarity * similarity));
  }
  if (about.swaps_with > field) {
    Json clause = reading_of(field, "jaccard");
    clause["field"] = names_of(std::array{about.columns[0], survey_.fields[*about.swaps_with].columns[0]});
    clause["ignore"].erase(clause["ignore"].size() - 1);
    clause["similarity"] = 1;
    candidates_.push_back({clause, own | FieldSet{1} << *about.swaps_with, 1.5});
  }
}

Json Clauses::item_of(std::size_t field, const Curve& curve) const {
  const Field& about = survey_.fields[field];
  Json item = reading_of(field, kMetrics[static_cast<std::size_t>(about.kind)]);
  item[goes_by_distance(about.kind) ? "by_distance" : "by_similarity"] = points_of(curve, about.kind);
  if (about.swaps_with) item["or_swapped"] = names_of(survey_.fields[*about.swaps_with].columns);
  return item;
}

Json Clauses::caps_of(std::size_t field, const Curve& curve) const {
  Json caps;
  if (!curve.usual_weight) return caps;
  for (const auto [row, rarity] : rarities_[field]->common) {
    const double cap = std::round(2 * (*curve.usual_weight + rarity)) / 2;
    if (cap >= curve.points.back().weight) continue;
    const Field& about = survey_.fields[field];
    const bool is_plain = about.kind != Kind::number && about.kind != Kind::date;
    caps[rounded(cap, 2).dump()].push_back(is_plain ? about.plain[row]
                                                    : sheet_.cell(about.columns[0], survey_.rows[row]));
  }
  return caps;
}

Json Clauses::draft() const {
  Json rule{{"score", {{"at_least", 0}}}, {"tables", word_weights_}};
  for (std::size_t field = 0; field < survey_.fields.size(); ++field) {
    const Kind kind = survey_.fields[field].kind;
    const Curve whole{{{kind == Kind::date     ? -1000.0
                        : kind == Kind::unique ? -1
                                               : 0},
                       {goes_by_distance(kind) ? 0.0 : 1}}};
    rule["score"]["of"].push_back(item_of(field, whole));
  }
  for (const Candidate& candidate : candidates_) rule["among"]["any"].push_back(candidate.clause);
  let_copies_pass(rule);
  return rule;
}

// Rows that are equal match, unless they are much emptier than most.
void Clauses::let_copies_pass(Json& rule) const {
  double filled = 0;
  std::vector<std::size_t> columns;
  for (const Field& field : survey_.fields) {
    for (std::size_t row = 0; row < field.plain.size(); ++row) filled += field.plain[row].empty() ? 0 : 1;
    if (field.columns.size() == 1 && !field.has_lists) columns.push_back(field.columns[0]);
  }
  rule["score"]["or_equal_in"] =
      std::max(std::lround(0.8 * filled / static_cast<double>(survey_.rows.size())), 1L);
  Json clause = reading_of(0, columns.empty() ? "cosine" : "equal");
  columns.empty() ? clause["similarity"] = 1 : clause["field"] = names_of(columns);
  Json& any = rule["among"]["any"];
  if (std::ranges::count(any, clause) == 0) any.push_back(clause);
  // To a field of words, "Holt-Marsh" is a copy of "Holt Marsh" too, and no other field is there to let it
  // pass.
  if (columns.size() == 1 && survey_.fields[0].has_words())
    any.push_back({{"field", names_of(columns)},
                   {"metric", "jaccard"},
                   {"similarity", 1},
                   {"ignore", {"case", "accents", "punctuation"}}});
}

Json Clauses::rule(const Model& model, std::span<const std::vector<std::size_t>> gate) const {
  Json rule{{"score", {{"at_least", rounded(model.bars[0].needed, 10)}}}};
  Json& score = rule["score"];
  if (!word_weights_.empty()) rule["tables"] = word_weights_;
  for (std::size_t field = 0; field < survey_.fields.size(); ++field) {
    Json& item = score["of"].emplace_back(item_of(field, model.curves[field]));
    if (Json caps = caps_of(field, model.curves[field]); !caps.is_null()) {
      item["common"] = table_name(field, "values");
      rule["tables"][table_name(field, "values")] = std::move(caps);
    }
  }
  for (const Model::Bar& bar : std::span(model.bars).subspan(1)) {
    Json& sum = score["and"].emplace_back(Json{{"at_least", rounded(bar.needed, 10)}});
    for (std::size_t field = 0; field < survey_.fields.size(); ++field) {
      if (has(bar.fields, field)) sum["from"].push_back(names_of(survey_.fields[field].columns));
    }
  }
  for (const std::vector<std::size_t>& members : gate) {
    Json all;
    for (const std::size_t member : members) all.push_back(candidates_[member].clause);
    rule["among"]["any"].push_back(all.size() == 1 ? all[0] : Json{{"all", all}});
  }
  let_copies_pass(rule);
  return rule;
}

}  // namespace nearjoin::index::matching
