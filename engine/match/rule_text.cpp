#include <fmt/format.h>

#include "engine/match/job.h"

namespace nearjoin::engine::matching {
namespace {

using Json = nlohmann::json;

// Members come in the order in which a reader needs them, and the others after those.
std::vector<std::string> names_in_order(const Json& object) {
  static const std::vector<std::string> first{"field", "metric", "at_least",      "score",
                                              "among", "of",     "by_similarity", "by_distance"};
  std::vector<std::string> names;
  for (const auto& member : object.items()) names.push_back(member.key());
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return std::pair(name == "tables", std::ranges::find(first, name));
  });
  return names;
}

// A clause stays on one line, and so does anything that holds no object.
bool fits_a_line(const Json& json) {
  if (!json.is_structured() || json.contains("field") || json.contains("from")) return true;
  return json.is_array() && std::ranges::none_of(json, &Json::is_object);
}

std::string text_of(const Json& json, const std::string& indent, bool on_one_line) {
  if (!json.is_structured()) return json.dump();
  on_one_line = on_one_line || json.empty() || fits_a_line(json);
  const std::string inner = indent + "  ";
  std::vector<std::string> parts;
  if (json.is_array()) {
    for (const Json& element : json) parts.push_back(text_of(element, inner, on_one_line));
  } else {
    for (const std::string& name : names_in_order(json))
      parts.push_back(Json(name).dump() + ": " + text_of(json[name], inner, on_one_line));
  }
  const std::string_view brackets = json.is_array() ? "[]" : "{}";
  if (on_one_line) return fmt::format("{}{}{}", brackets[0], fmt::join(parts, ", "), brackets[1]);
  return fmt::format("{}\n{}{}\n{}{}", brackets[0], inner, fmt::join(parts, ",\n" + inner), indent,
                     brackets[1]);
}

}  // namespace

std::string rule_for_reading(const Json& rule) { return text_of(rule, "", false) + '\n'; }

}  // namespace nearjoin::engine::matching
