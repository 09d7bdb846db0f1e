#include "formats/json/json_merge.h"

#include <simdjson.h>

#include "base/text.h"
#include "base/text_map.h"
#include "formats/json/json_text.h"

namespace nearjoin::formats {
namespace {

struct Source {
  std::size_t object;  // its place among those that are merged
  std::span<const std::string> placeholders;
};

// A value as it grows: an object with its members, or else a text.
struct Merged {
  void take(simdjson::ondemand::object object, const Source& source) {
    is_object = true;
    for (simdjson::ondemand::field field : object) {
      const std::string key(field.unescaped_key().value());
      const auto [place, is_new] = places.emplace(key, members.size());
      if (is_new) members.push_back({.name = key});
      members[place->second].take(field.value(), source);
    }
  }

  void take(simdjson::ondemand::value value, const Source& source) {
    if (is_filled) return;
    const std::string_view token = trimmed(value.raw_json_token());
    if (token == "{") return take(value.get_object().value(), source);
    if (!members.empty()) return;

    const std::string_view written = token == "[" ? trimmed(simdjson::to_json_string(value).value()) : token;
    const std::string_view content = token == "["             ? written.substr(1, written.size() - 2)
                                     : token.starts_with('"') ? value.get_string().value()
                                                              : json_literal(token).value_or(RawValue{}).text;
    is_filled = !trimmed(content).empty() && std::ranges::count(source.placeholders, content) == 0;
    if (is_filled || text.empty()) text = written;
    object_of_text = source.object;
  }

  Merged* member(std::string_view key) {
    const auto place = places.find(key);
    return place == places.end() ? nullptr : &members[place->second];
  }

  void append_to(std::string& out) const {
    if (is_filled || !is_object) return void(out += text);
    out += '{';
    for (const Merged& each : members) {
      append_json_string(out += &each == members.data() ? "" : ",", each.name);
      each.append_to(out += ':');
    }
    out += '}';
  }

  std::string name;
  std::string text;
  std::size_t object_of_text = 0;
  bool is_filled = false;
  bool is_object = false;
  std::vector<Merged> members;
  TextMap<std::size_t> places;  // of the members
};

// A row's `read_as` tells of its own values, and not of those that another row has given.
void blank_foreign_readings(Merged& row) {
  Merged* readings = row.member("read_as");
  if (readings == nullptr) return;
  const auto blank_if_foreign = [](Merged& reading, const Merged* read) {
    if (read != nullptr && read->object_of_text != reading.object_of_text) reading.text = "null";
  };
  Merged* value = row.member("value");
  if (!readings->is_object) blank_if_foreign(*readings, value);
  Merged& fields = value != nullptr && value->is_object ? *value : row;
  for (Merged& reading : readings->members) blank_if_foreign(reading, fields.member(reading.name));
}

}  // namespace

std::string merge_objects(std::span<const std::string_view> objects,
                          std::span<const std::string> placeholders) {
  thread_local simdjson::ondemand::parser parser;
  Merged merged;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    const simdjson::padded_string padded(objects[i]);
    simdjson::ondemand::document document = parser.iterate(padded);
    merged.take(document.get_object().value(), {i, placeholders});
  }
  blank_foreign_readings(merged);
  std::string text;
  merged.append_to(text);
  return text;
}

}  // namespace nearjoin::formats
