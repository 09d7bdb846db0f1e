#pragma once

#include "index/matching/profile.h"

namespace nearjoin::index::matching {

// A column that takes part in the rule.
struct Field {
  // What makes it tell two siblings apart.
  enum class Role : std::uint8_t { none, person, company, house_number, model_number };

  std::vector<std::size_t> columns;  // several only for the field that is the whole row
  Kind kind = Kind::text;
  Role role = Role::none;
  std::string convention;
  double length = 0;
  double distinct = 0;
  bool has_lists = false;
  bool is_unique = false;
  std::optional<std::size_t> swaps_with;  // another field
  Strings plain;                          // for each of the survey's rows

  bool has_words() const { return kind == Kind::text || kind == Kind::prose; }
};

struct LeftOut {
  std::string column;
  std::string_view reason;
};

// What the rows hold, as far as it can be told without comparing them.
struct Survey {
  static constexpr std::size_t kMostFields = 24;

  std::vector<Field> fields;
  // The field that names the thing, such as a first name or a title. Siblings differ in it.
  std::optional<std::size_t> key;
  std::vector<LeftOut> left_out;

  // One row for each that differs in the fields, ordered by table and then by a hash of the fields. So the
  // order of the input has no say in anything that is learnt.
  std::vector<std::uint32_t> rows;
  std::vector<bool> has_copies;
  std::vector<std::uint32_t> place_of_row;  // among `rows`, for each row of the sheet
  std::size_t in_first = 0;                 // how many of `rows` are the first table's

  bool has_two_tables() const { return in_first < rows.size(); }
};

// Takes the named columns, or else chooses. Throws bad_value, with each column's reason, if none is of use.
Survey survey_of(const Sheet& sheet, std::span<const std::string> names);

}  // namespace nearjoin::index::matching
