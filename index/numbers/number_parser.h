#pragma once

#include <memory>

#include "index/numbers/convention_parser.h"

namespace nearjoin::index {

inline constexpr std::array<std::string_view, 2> kDecimalMarkNames{"point", "comma"};
inline constexpr Conventions kDecimalMarks{"decimal", kDecimalMarkNames, /*first_is_usual=*/true};

// Reads a number as programs write it, such as -12.5e3. Gives nothing for any other text, and also sets
// `problem` for a number that is past the limits of a Decimal.
std::optional<Decimal> read_plain_number(std::string_view text, std::string& problem);

// Reads numbers as people write them. `mark` is as ConventionParser's `chosen`.
std::unique_ptr<formats::ValueParser> make_number_parser(unsigned mark, bool gives_originals);

}  // namespace nearjoin::index
