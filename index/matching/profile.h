#pragma once

#include "index/matching/sheet.h"

namespace nearjoin::index::matching {

// What a column holds, which decides how it is compared.
enum class Kind : std::uint8_t {
  word,   // a first name, a city
  text,   // a full name, a title, an address
  prose,  // a description
  email,
  code,    // a phone number, a postcode, a date that is always spelt alike
  unique,  // a code that no table repeats, so that its being near another says nothing
  number,  // an amount
  date,    // in several spellings
};

// What a sample of a column's cells shows. Shares and means are of the filled cells.
struct Profile {
  Profile(const Sheet& sheet, std::size_t column, std::span<const std::uint32_t> sample);

  // In bits, for two rows that agree. Amounts count for less, since they seldom tell what a thing is.
  double information() const;

  std::size_t column;
  Strings plain;  // for each row of the sample
  Kind kind = Kind::text;
  std::string convention;  // its date order or decimal mark

  double filled = 0;
  double distinct = 0;
  double chance = 1;  // that two cells are equal
  double length = 0;
  double words = 0;
  double digits = 0;       // among the characters
  double given_names = 0;  // that start with one
  double legal_forms = 0;
  double streets = 0;
  double leading_digits = 0;
  bool has_lists = false;
  bool is_rounded = false;  // by a spreadsheet
  bool is_short_number = false;
  bool is_spaced_at_will = false;  // a long number that only some cells write with spaces
  bool is_model_number = false;    // letters and digits, in many patterns
};

// Whether no two of these rows that lie in one table have the same cell, and the numbers in the cells also
// count up.
struct Uniqueness {
  bool is_unique = false;
  bool is_counter = false;
};
Uniqueness uniqueness_of(const Sheet& sheet, std::size_t column, std::span<const std::uint32_t> rows);

}  // namespace nearjoin::index::matching
