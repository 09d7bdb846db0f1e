#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace nearjoin::inline base {

// The enumerator at the name's place in `names`. Throws bad_request, listing the choices.
template <typename Enum>
Enum choice_named(std::string_view what, std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    refuse(fmt::format("unknown {} {}; choose one of: {}", what, excerpt(name), fmt::join(names, ", ")));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace nearjoin::inline base
