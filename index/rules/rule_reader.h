#pragma once

#include <nlohmann/json.hpp>

#include "index/rules/rule.h"
#include "index/rules/scorecard.h"

// What the readers of a rule's tree and of its score share. All of it throws bad_request.
namespace nearjoin::index::rules {

[[noreturn]] void refuse_at(const std::string& path, std::string_view cause);
// Refuses an object that has a member with none of these names.
void require_only(const nlohmann::json& object, std::initializer_list<std::string_view> names,
                  const std::string& path);

// Gives a number in millionths.
std::int64_t read_weight(const nlohmann::json& json, const std::string& path, std::string_view name);

// Adds clauses to a rule, with the fields and parts that they need.
class ClauseReader {
 public:
  // Both must outlive the reader.
  ClauseReader(Rule& rule, const nlohmann::json& tables) : rule_(rule), tables_(tables) {}

  // Takes an object of `field` and a metric's settings, and returns the clause's number.
  std::size_t add(nlohmann::json json, const std::string& path);
  // Returns the part that holds a field as this clause reads it.
  std::size_t part_for(const nlohmann::json& field, std::size_t clause);
  // Gives the table that a text names, and anything else as it is.
  const nlohmann::json& table_for(const nlohmann::json& json, const std::string& path) const;

  Rule& rule() const { return rule_; }

 private:
  Settings settings_of(nlohmann::json json, const std::string& path) const;
  std::vector<std::size_t> fields_of(const nlohmann::json& json, const std::string& path);

  Rule& rule_;
  const nlohmann::json& tables_;
};

Scorecard read_scorecard(const nlohmann::json& json, ClauseReader& clauses);

}  // namespace nearjoin::index::rules
