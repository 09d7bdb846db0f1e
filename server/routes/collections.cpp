#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/output/json_writer.h"
#include "server/routes/handlers.h"

namespace nearjoin {
namespace {

constexpr std::size_t kMaxSettingsBytes = std::size_t{1} << 20;
constexpr int kMaxSettingsDepth = 8;

[[noreturn]] void refuse_settings(std::string_view cause) {
  throw Error(
      ErrorCode::bad_request,
      fmt::format(R"(the body must be a JSON object of settings, such as {{"radius": 3}}: {})", cause));
}

Settings settings_in_body(const Call& call) {
  if (call.request.body.size() == 0) refuse_settings("it is empty");
  if (call.request.body.size() > kMaxSettingsBytes) refuse_settings("it is over 1 MiB");
  std::string text(call.request.body.size(), '\0');
  call.body()(0, text);

  const auto limit_depth = [](int depth, nlohmann::json::parse_event_t, nlohmann::json&) {
    if (depth > kMaxSettingsDepth) refuse_settings("it nests too deeply");
    return true;
  };
  try {
    return settings_from_json(nlohmann::json::parse(text, limit_depth));
  } catch (const nlohmann::json::exception& failure) {
    const std::string_view message = failure.what();
    refuse_settings(message.substr(message.find(' ') + 1));  // without the library's tag
  }
}

JsonWriter& write_collection(JsonWriter& json, const Collection& collection) {
  const Snapshot snapshot = collection.snapshot();
  json.begin_object().key("name").text(collection.name());
  json.key("settings").json(settings_to_json(snapshot.settings()).dump());
  json.key("records").number(snapshot.record_count()).key("groups").number(snapshot.group_count());
  return json.end_object();
}

}  // namespace

void list_collections(const Call& call) {
  JsonWriter json(call.response.body);
  json.begin_object().key("collections").begin_array();
  for (const auto& collection : call.database.list()) write_collection(json, *collection);
  json.end_array().end_object().end_line();
}

void put_collection(const Call& call) {
  if (call.database.create(call.name, settings_in_body(call))) call.response.status = 201;
  get_collection(call);
}

void get_collection(const Call& call) {
  JsonWriter json(call.response.body);
  write_collection(json, *call.collection()).end_line();
}

void delete_collection(const Call& call) {
  call.database.drop(call.name);
  call.response.status = 204;
}

void get_ranges(const Call& call) {
  const Snapshot snapshot = call.snapshot();
  const MemoryUse memory = call.database.statistics().memory;
  JsonWriter json(call.response.body);
  json.begin_object().key("memory").begin_object();
  json.key("budget").number(memory.budget).key("used").number(memory.used()).end_object();
  json.key("ranges").begin_array();
  snapshot.ranges([&](const RangeReport& range) {
    json.begin_object().key("range").text(range.name).key("bytes").number(range.bytes);
    json.key("heat").figure(range.heat).key("replicated").boolean(range.replicated).end_object();
  });
  json.end_array().end_object().end_line();
}

}  // namespace nearjoin
