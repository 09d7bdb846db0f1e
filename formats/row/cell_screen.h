#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

// Texts that stand in a value's place without being one. Left alone, they would match each other.
namespace nearjoin::formats {

// What spreadsheets, databases and people write in a cell that has no value.
const std::vector<std::string>& usual_placeholders();

inline bool is_among(const std::vector<std::string>& placeholders, std::string_view text) {
  return std::ranges::find(placeholders, text) != placeholders.end();
}

// Sets `problem` if the text is a long code that a spreadsheet has cut to a few digits, such as 4.00638E+12.
void check_not_rounded(std::string_view text, std::string& problem);

}  // namespace nearjoin::formats
