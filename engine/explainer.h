#pragma once

#include <memory>

#include "engine/options.h"
#include "formats/row/rows.h"
#include "formats/write/row_stream.h"
#include "index/model/answers.h"
#include "index/rules/judge.h"

// Under a rule, `explain` adds `fields` to each pair and match: what each clause measured, and whether it
// held.
namespace nearjoin::engine {

inline bool wants_clauses(const Parameters& given, const index::Settings& settings) {
  return settings.rule.rule && given.is_true("explain");
}

class Explainer {
 public:
  // The settings must have a rule.
  explicit Explainer(const index::Settings& settings) : rule_(settings.rule.rule) {}
  static std::unique_ptr<Explainer> if_wanted(const Parameters& given, const index::Settings& settings) {
    return wants_clauses(given, settings) ? std::make_unique<Explainer>(settings) : nullptr;
  }

  // The value must last while its matches are written.
  void set_query(std::string_view value);
  // Writes `fields`, for a value that matches the query, into an object that the caller has begun.
  void write(formats::JsonWriter& json, std::string_view value);

 private:
  std::shared_ptr<const index::Rule> rule_;
  index::rules::Judge judge_{*rule_};
};

// Joins name the ends of a pair by their ids alone, so an explanation needs a way back to their values.
struct IdAndValue {
  std::string_view id;
  std::string value;
};
using LookUp = std::function<IdAndValue(std::string_view)>;

// For rows that are not stored, each id carries its value through the join, and is then taken apart.
formats::RowSet with_values_in_ids(formats::RowSet set);
IdAndValue take_apart(std::string_view id);

// As stream_pairs, with a way to look up each end.
index::PairSink stream_explained_pairs(formats::RowOutput output, const index::Settings& settings,
                                       LookUp look_up_a, LookUp look_up_b, std::uint64_t* count = nullptr);

}  // namespace nearjoin::engine
