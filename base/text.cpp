#include "base/text.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

namespace nearjoin::inline base {

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 40;
  std::string shown = fmt::format("{:?}{}", text.substr(0, kShown), text.size() > kShown ? "..." : "");
  // A user's text must not open a blank in the draft of a message.
  boost::replace_all(shown, "⟦", "\\u27e6");
  return shown;
}

bool is_utf8(std::string_view text) { return simdjson::validate_utf8(text); }

void append_json_string(std::string& out, std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c >= ' ' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out.append(1, '"').append(text).push_back('"');
  } else {
    out += nlohmann::json(text).dump();
  }
}

}  // namespace nearjoin::inline base
