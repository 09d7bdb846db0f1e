#pragma once

#include <array>
#include <optional>
#include <span>

#include "formats/row/value_parser.h"
#include "index/numbers/decimal.h"

namespace nearjoin::index {

// The ways in which people write one kind of value, such as day first and month first.
struct Conventions {
  std::string_view setting;  // that chooses one
  std::span<const std::string_view> names;
  bool first_is_usual = false;  // so some readings presume it
};

// What a text means under each convention that it fits.
struct Readings {
  static Readings always(Decimal number) { return {{number, number, number}}; }

  std::array<std::optional<Decimal>, 3> under;  // in reduced form
  bool presumes_the_first = false;              // if nothing speaks against it
};

// Parses values whose meaning may depend on a convention. The row or a setting chooses that; or else a
// value's own spelling does, or else the rest of its column, which is taken to follow one convention
// throughout.
class ConventionParser : public formats::ValueParser {
 public:
  formats::ParsedValue parse(formats::RawValue raw, std::string& problem) final;
  std::size_t check(formats::RawValue raw, std::string& problem) final;
  formats::ParsedValue parse_again(formats::RawValue raw, std::string_view stored,
                                   std::string& problem) final;
  std::optional<std::string> habits() const final;
  void follow(std::string_view habits) final;
  bool is_in_doubt() const final { return is_in_doubt_; }
  formats::ColumnSet unusual_columns() const final { return saw_unusual_ ? 1 : 0; }
  void presume_nothing_in(formats::ColumnSet columns) final { may_presume_ = (columns & 1) == 0; }
  std::string read_as_for(formats::RawValue raw, std::string_view stored) final;

 protected:
  // `chosen` counts the conventions from 1, and is 0 if the setting is not given.
  ConventionParser(Conventions conventions, unsigned chosen, bool gives_originals);

  // Gives at least one reading, or sets `problem`. The text is trimmed, and is not blank.
  virtual Readings read(formats::RawValue raw, std::string& problem) = 0;
  // Spells a reading for a message.
  virtual std::string spelled(Decimal reading) const = 0;

  // The name of the convention that is chosen for the value being read, or the empty text.
  std::string_view chosen_name() const;

 private:
  using Set = unsigned;  // of conventions, a bit for each

  Readings readings_of(formats::RawValue raw, std::string& problem);
  Set named(std::string_view read_as, std::string& problem) const;
  Set fitted_by(const Readings& readings) const;
  std::optional<Decimal> settle(const Readings& readings, std::string_view text, std::string& problem);
  std::string_view as_sent(formats::RawValue raw);

  Conventions conventions_;
  Set of_setting_;
  Set chosen_ = 0;             // for the value being read, by its row or else by the setting
  Set fitting_all_ = ~Set{0};  // of the values checked
  bool is_in_doubt_ = false;
  bool saw_doubt_ = false;
  bool saw_unusual_ = false;
  bool may_presume_ = true;
  std::optional<Set> followed_;
  bool gives_originals_;
  std::string value_;
  std::string original_;
};

}  // namespace nearjoin::index
