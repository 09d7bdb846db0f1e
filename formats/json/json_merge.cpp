#include "formats/json/json_merge.h"

#include <simdjson.h>

#include "base/text.h"
#include "base/text_map.h"
#include "formats/json/json_text.h"

namespace nearjoin::formats {
namespace {

// A value as it grows: an object with its members, or else a text.
struct Merged {
  void take(simdjson::ondemand::object object, std::span<const std::string> placeholders) {
    is_object = true;
    for (simdjson::ondemand::field field : object) {
      const std::string key(field.unescaped_key().value());
      const auto [place, is_new] = places.emplace(key, members.size());
      if (is_new) members.push_back({.name = key});
      members[place->second].take(field.value(), placeholders);
    }
  }

  void take(simdjson::ondemand::value value, std::span<const std::string> placeholders) {
    if (is_filled) return;
    const std::string_view token = trimmed(value.raw_json_token());
    if (token == "{") return take(value.get_object().value(), placeholders);
    if (!members.empty()) return;

    const std::string_view written = token == "[" ? trimmed(simdjson::to_json_string(value).value()) : token;
    const std::string_view content = token == "["             ? written.substr(1, written.size() - 2)
                                     : token.starts_with('"') ? value.get_string().value()
                                                              : json_literal(token).value_or(RawValue{}).text;
    is_filled = !trimmed(content).empty() && std::ranges::count(placeholders, content) == 0;
    if (is_filled || text.empty()) text = written;
  }

  void append_to(std::string& out) const {
    if (is_filled || !is_object) return void(out += text);
    out += '{';
    for (const Merged& member : members) {
      append_json_string(out += &member == members.data() ? "" : ",", member.name);
      member.append_to(out += ':');
    }
    out += '}';
  }

  std::string name;
  std::string text;
  bool is_filled = false;
  bool is_object = false;
  std::vector<Merged> members;
  TextMap<std::size_t> places;  // of the members
};

}  // namespace

std::string merge_objects(std::span<const std::string_view> objects,
                          std::span<const std::string> placeholders) {
  thread_local simdjson::ondemand::parser parser;
  Merged merged;
  for (const std::string_view object : objects) {
    const simdjson::padded_string padded(object);
    simdjson::ondemand::document document = parser.iterate(padded);
    merged.take(document.get_object().value(), placeholders);
  }
  std::string text;
  merged.append_to(text);
  return text;
}

}  // namespace nearjoin::formats
