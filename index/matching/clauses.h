#pragma once

#include "index/matching/frequencies.h"
#include "index/matching/model.h"

namespace nearjoin::index::matching {

// Writes a survey's fields in the language of rules.
class Clauses {
 public:
  using Json = nlohmann::json;

  // A clause that the gate may use.
  struct Candidate {
    Json clause;
    FieldSet fields = 0;
    double keys = 1;
  };

  Clauses(const Sheet& sheet, const Survey& survey);

  const std::vector<Candidate>& candidates() const { return candidates_; }
  // Is empty for a field in which rarity does not count.
  const std::optional<Rarities>& rarities(std::size_t field) const { return rarities_[field]; }

  // A rule that measures every field in full, and has every candidate in its gate, in their order.
  Json draft() const;
  Json rule(const Model& model, std::span<const std::vector<std::size_t>> gate) const;

 private:
  Json names_of(std::span<const std::size_t> columns) const;
  std::string table_name(std::size_t field, std::string_view contents) const;
  Json reading_of(std::size_t field, std::string_view metric) const;
  Json item_of(std::size_t field, const Curve& curve) const;
  Json caps_of(std::size_t field, const Curve& curve) const;
  void add_candidates(std::size_t field);
  void let_copies_pass(Json& rule) const;

  const Sheet& sheet_;
  const Survey& survey_;
  Json word_weights_ = Json::object();
  std::vector<std::optional<Rarities>> rarities_;
  std::vector<Candidate> candidates_;
};

}  // namespace nearjoin::index::matching
