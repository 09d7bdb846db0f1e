#pragma once

#include <nlohmann/json.hpp>

#include "index/matching/survey.h"

namespace nearjoin::index::matching {

// A user's answer about two rows of the sheet. With two tables, `a` is of the first.
struct Label {
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  bool is_same = false;
  std::uint64_t line = 0;  // where it was given
};

struct Lesson {
  std::vector<std::string> fields;  // all that are of use, if empty
  std::vector<Label> labels;
  bool is_one_to_one = true;  // if there are two tables
};

struct Learnt {
  nlohmann::json rule;
  std::vector<LeftOut> left_out;
};

// Learns a rule that tells which of the rows are the same thing. It depends on neither their ids nor their
// order. docs/internals/matching.md has the method. Throws bad_value if there is nothing to match on.
Learnt learn_rule(const Sheet& sheet, const Lesson& lesson);

}  // namespace nearjoin::index::matching
