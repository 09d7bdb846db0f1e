#pragma once

#include <memory>

#include "index/numbers/convention_parser.h"

namespace nearjoin::index {

inline constexpr std::array<std::string_view, 3> kDateOrderNames{"dmy", "mdy", "ymd"};
inline constexpr Conventions kDateOrders{"date_order", kDateOrderNames};

// Reads a date as the number of its day since 1970. `order` is as ConventionParser's `chosen`.
std::unique_ptr<formats::ValueParser> make_date_parser(unsigned order, bool gives_originals);

}  // namespace nearjoin::index
