#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace nearjoin::index {

struct DateField {
  unsigned number = 0;
  std::size_t digits = 0;  // none for the name of a month
};

// The fields of a written date, in the order in which they stand.
using DateFields = std::array<DateField, 3>;

// Passes over a weekday and a time of day. Gives nothing unless all the rest is three fields. The text must
// be valid UTF-8.
std::optional<DateFields> date_fields_in(std::string_view text);

}  // namespace nearjoin::index
