#pragma once

#include "index/matching/sheet.h"
#include "index/model/settings.h"

namespace nearjoin::index::matching {

// The values of many rows.
class RowValues {
 public:
  std::string_view operator[](std::size_t i) const { return parts_[i / kPartRows][i % kPartRows]; }

 private:
  friend class RowParser;
  static constexpr std::size_t kPartRows = 256;

  std::vector<Values> parts_;
};

// Gives the sheet's rows the values that a rule's parser would give them in a file. It is not thread-safe.
class RowParser {
 public:
  // Throws bad_value if the sheet lacks a field of the rule.
  RowParser(const Sheet& sheet, const Settings& settings);

  // Reads all the rows once, if some of their dates or numbers can be read only in the light of the others.
  void learn_habits();
  // The value lasts until the next call. Throws bad_value, with the line, for a bad row.
  std::string_view parse(std::size_t row);
  // Uses a parser of its own on each thread. Throws as parse() does for the first bad one of the rows.
  RowValues parse_all(std::span<const std::uint32_t> rows) const;

 private:
  formats::RawValue object_of(std::size_t row);
  void refuse_if_bad(std::size_t row) const;

  const Sheet& sheet_;
  const Settings& settings_;
  std::unique_ptr<formats::ValueParser> parser_;
  std::vector<std::pair<std::string, std::size_t>> members_;  // each with its name in JSON, and its column
  std::optional<std::string> habits_;
  std::string object_;
  std::string read_as_;
  std::string problem_;
};

// The settings that are this rule.
Settings settings_of_rule(const nlohmann::json& rule);

}  // namespace nearjoin::index::matching
