#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/cpp/fields.h"
#include "client/cpp/names.h"

// The JSON that requests carry. Each function throws bad_value for text that is not UTF-8.
namespace nearjoin::client {

inline std::string json_text(const nlohmann::json& json) try {
  return json.dump();
} catch (const nlohmann::json::type_error&) {
  constexpr std::size_t kShownBytes = 200;
  const std::string shown =
      json.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace);
  throw Error(ErrorCode::bad_value, "a text is not valid UTF-8 in " + shown.substr(0, kShownBytes));
}

// Adds the struct's fields to the object, except for unset options and empty lists.
template <Described Struct>
std::string json_of(const Struct& given, nlohmann::json object = nlohmann::json::object()) {
  for_each_field(given, [&]<typename Field>(const char* name, const Field& field) {
    if constexpr (requires { field.has_value(); }) {
      if (field) object[name] = *field;
    } else if (std::is_same_v<Field, std::string> || !field.empty()) {
      object[name] = field;
    }
  });
  return json_text(object);
}

inline nlohmann::json object_of(const Fields& fields) {
  nlohmann::json object = nlohmann::json::object();
  for (const auto& field : fields)
    std::visit([&](const auto& value) { object[field.first] = value; }, field.second);
  return object;
}

inline std::string json_of(const Record& record) {
  nlohmann::json row;
  if (!record.id.empty()) row["id"] = record.id;
  std::visit(
      [&]<typename Kind>(const Kind& value) {
        if constexpr (std::is_same_v<Kind, Fields>) {
          row["value"] = object_of(value);
        } else {
          row["value"] = value;
        }
      },
      record.value);
  if (!record.read_as.empty()) {
    row["read_as"] = nlohmann::json::parse(record.read_as, nullptr, /*allow_exceptions=*/false);
    if (row["read_as"].is_discarded())
      throw Error(ErrorCode::bad_value, "the read_as of the record '" + record.id + "' is not JSON");
  }
  std::string text = json_text(row);
  if (record.meta.empty()) return text;
  // The meta goes as it is, so that no number is rounded, but on one line.
  if (!nlohmann::json::accept(record.meta))
    throw Error(ErrorCode::bad_value, "the meta of the record '" + record.id + "' is not JSON");
  text.insert(text.size() - 1, R"(,"meta":)" + record.meta);
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

}  // namespace nearjoin::client
