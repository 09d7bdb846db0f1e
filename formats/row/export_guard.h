#pragma once

#include <algorithm>
#include <string_view>

// A CSV answer puts an apostrophe before a text that would not be taken for text, and reading that answer
// takes it off again. A text that looks guarded already gets a guard too, so that every text comes back.
namespace nearjoin::formats {

inline constexpr char kGuard = '\'';

// A spreadsheet would run a formula. In the column of values, we would take brackets for an array.
constexpr bool needs_guard(std::string_view text, bool is_value) {
  text.remove_prefix(std::min(text.find_first_not_of(kGuard), text.size()));
  if (text.substr(0, 1).find_first_of("=+-@\t\r") == 0) return true;
  return is_value &&
         ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('{') && text.ends_with('}')));
}

constexpr std::string_view without_guard(std::string_view cell, bool is_value) {
  return cell.substr(cell.starts_with(kGuard) && needs_guard(cell, is_value) ? 1 : 0);
}

// Whether these names, with commas between them, are those of the columns in an export of records.
constexpr bool is_header_of_records(std::string_view names) {
  for (const std::string_view optional : {",read_as", ",expires_at"}) {
    if (names.ends_with(optional)) names.remove_suffix(optional.size());
  }
  return names == "id,value,meta";
}

}  // namespace nearjoin::formats
