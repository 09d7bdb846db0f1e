#include "client/cpp/compose.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "client/cpp/names.h"
#include "nearjoin/error.h"

namespace nearjoin::client {
namespace {

using Json = nlohmann::json;

std::string text_of(const Json& json) try { return json.dump(); } catch (const Json::type_error&) {
  constexpr std::size_t kShownBytes = 200;
  const std::string shown = json.dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace);
  throw Error(ErrorCode::bad_value, "a text is not valid UTF-8 in " + shown.substr(0, kShownBytes));
}

template <typename Field>
void put(Json& object, const char* name, const std::optional<Field>& field) {
  if (field) object[name] = *field;
}

}  // namespace

std::string json_of(const Record& record) {
  Json row;
  if (!record.id.empty()) row["id"] = record.id;
  std::visit([&](const auto& value) { row["value"] = value; }, record.value);
  std::string text = text_of(row);
  if (record.meta.empty()) return text;
  // The meta goes as it is, so that no number is rounded, but on one line.
  if (!Json::accept(record.meta))
    throw Error(ErrorCode::bad_value, "the meta of the record '" + record.id + "' is not JSON");
  text.insert(text.size() - 1, R"(,"meta":)" + record.meta);
  std::ranges::replace_if(text, [](char c) { return c == '\n' || c == '\r'; }, ' ');
  return text;
}

std::string json_of(const Link& link) { return text_of({{"a", link.a}, {"b", link.b}}); }

std::string json_of(const Settings& settings) {
  Json object{{"metric", name_of(settings.metric)}};
  put(object, "radius", settings.radius);
  put(object, "similarity", settings.similarity);
  put(object, "bits", settings.bits);
  put(object, "tokens", settings.tokens);
  put(object, "algorithm", settings.algorithm);
  if (!settings.ignore.empty()) object["ignore"] = settings.ignore;
  if (!settings.synonyms.empty()) object["synonyms"] = settings.synonyms;
  return text_of(object);
}

std::string json_of(const PartitionOptions& options) {
  Json object = Json::object();
  put(object, "sets", options.sets);
  put(object, "partitions", options.partitions);
  return text_of(object);
}

std::string json_of(const std::vector<std::string>& list) { return text_of(list); }
std::string json_of(const std::map<std::string, std::string>& object) { return text_of(object); }

}  // namespace nearjoin::client
