#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "client/cpp/fields.h"
#include "client/cpp/names.h"

namespace nearjoin::client {

// Reads JSON into the answers' types: by the lists of fields.h, or by an overload here where the JSON has
// another shape than the type. Unknown fields are ignored. It is a class so that each overload sees the rest.
struct AnswerReader {
  using Json = nlohmann::ordered_json;

  template <typename Plain>
  static void read(const Json& json, Plain& out) {
    json.get_to(out);
  }

  template <Described Struct>
  static void read(const Json& json, Struct& out) {
    using Bases = boost::describe::describe_bases<Struct, boost::describe::mod_public>;
    boost::mp11::mp_for_each<Bases>(
        [&]<typename Base>(Base) { read(json, static_cast<typename Base::type&>(out)); });
    read_fields(json, out);
  }

  template <typename Item>
  static void read(const Json& json, std::vector<Item>& out) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, out.emplace_back());
  }

  template <typename Enum>
    requires std::is_enum_v<Enum>
  static void read(const Json& json, Enum& out) {
    const std::optional<Enum> known = named<Enum>(json.get<std::string>());
    if (!known) throw Error(ErrorCode::bad_answer, "this library does not know " + json.dump());
    out = *known;
  }

  static void read(const Json& json, std::variant<Pair, Removal>& out) {
    json.at("op") == "remove" ? read(json, out.emplace<Removal>()) : read(json, out.emplace<Pair>());
  }

  static void read(const Json& json, Record& out) {
    read_field(json, "id", out.id);
    if (json.contains("meta")) out.meta = json.at("meta").dump();
    if (has(json, "expires_at")) read_field(json, "expires_at", out.expires_at);
    if (has(json, "read_as")) out.read_as = json.at("read_as").dump();
    if (!has(json, "value")) return;
    const Json& value = json.at("value");
    if (!value.is_object()) return read_text_or_set(value, out.value);
    Fields& fields = out.value.emplace<Fields>();
    for (const auto& field : value.items()) {
      if (!field.value().is_null()) read_text_or_set(field.value(), fields[field.key()]);
    }
  }

  template <typename Variant>
  static void read_text_or_set(const Json& json, Variant& out) {
    const auto text_of = [](const Json& part) {
      return part.is_string() ? part.get<std::string>() : part.dump();
    };
    if (json.is_array()) {
      std::ranges::transform(json, std::back_inserter(out.template emplace<std::vector<std::string>>()),
                             text_of);
    } else {
      out = text_of(json);
    }
  }

  static void read(const Json& json, Measure& out) {
    read_fields(json, out);
    const Json& field = json.at("field");
    field.is_array() ? read(field, out.field) : read(field, out.field.emplace_back());
  }

  static void read(const Json& json, Settings& out) {
    read_fields(json, out);
    const auto name = json.at("metric").get<std::string>();
    out.metric = named<Metric>(name).value_or(kOtherMetric);
    if (out.metric == kOtherMetric) out.metric_name = name;
    if (has(json, "rule")) out.rule = json.at("rule").dump();
  }

  static void read(const Json& json, Path& out) {
    if (has(json, "path")) read_field(json, "path", out.path);
    read_field(json, "explain", out.explain);
  }

  // The suggestion is spelled as parameters are, with commas in a list and a word for a missing header.
  static void read(const Json& json, Inspection& out) {
    read_fields(json, out);
    Json suggested = json.at("settings");
    std::istringstream ignored(suggested.value("ignore", ""));
    suggested["ignore"] = Json::array();
    for (std::string item; std::getline(ignored, item, ',');) suggested["ignore"].push_back(item);
    suggested.emplace("metric", name_of(out.settings.metric));
    read(suggested, out.settings);
    read(suggested, out.reading);
    out.reading.format = out.format;
    if (has(suggested, "header"))
      out.reading.header =
          suggested["header"].is_number() ? suggested["header"].get<std::uint64_t>() : kNoHeader;
  }

  static bool has(const Json& json, const char* name) {
    return json.contains(name) && !json.at(name).is_null();
  }

  template <typename Struct>
  static void read_fields(const Json& json, Struct& out) {
    for_each_field(out, [&](const char* name, auto& field) { read_field(json, name, field); });
  }

  // A field must be there, unless it is optional or is one of the few that a server leaves out when they say
  // nothing.
  template <typename Field>
  static void read_field(const Json& json, const char* name, Field& out) {
    constexpr std::array<std::string_view, 8> kLeftOutIfEmpty{
        "ignore", "synonyms", "replaced", "fields", "results_omitted", "holders", "replicas", "nodes"};
    if (has(json, name) || std::ranges::count(kLeftOutIfEmpty, name) == 0) read(json.at(name), out);
  }
  template <typename Field>
  static void read_field(const Json& json, const char* name, std::optional<Field>& out) {
    if (has(json, name)) read(json.at(name), out.emplace());
  }
};

// Reads an answer, or only its field of this name. Throws bad_answer.
template <typename Answer>
Answer parse(std::string_view text, const char* field = nullptr) try {
  const auto json = AnswerReader::Json::parse(text);
  Answer answer{};
  AnswerReader::read(field != nullptr ? json.at(field) : json, answer);
  return answer;
} catch (const nlohmann::json::exception& failure) {
  throw Error(ErrorCode::bad_answer,
              std::string("the answer is not what nearjoind gives: ") + failure.what());
}

}  // namespace nearjoin::client
