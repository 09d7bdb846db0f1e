#pragma once

#include <string>

namespace nearjoin::index {

// Raise this with every change to the value that any text is given. Stored text is then derived anew.
inline constexpr unsigned kTextRulesVersion = 2;

// The version of the ICU that is running, such as "72.1". Its tables and dictionaries shape values too.
std::string icu_version();

}  // namespace nearjoin::index
