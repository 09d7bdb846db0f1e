#include "index/rows/text.h"

#include <fmt/format.h>
#include <simdjson.h>

namespace nearjoin {

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 40;
  return fmt::format("{:?}{}", text.substr(0, kShown), text.size() > kShown ? "..." : "");
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

}  // namespace nearjoin
