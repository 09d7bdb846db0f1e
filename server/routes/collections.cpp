#include <nlohmann/json.hpp>

#include "formats/write/json_writer.h"
#include "index/metrics/registry.h"
#include "server/routes/handlers.h"

namespace nearjoin::server {
namespace {

formats::JsonWriter& write_collection(formats::JsonWriter& json, const storage::Collection& collection) {
  const storage::Snapshot snapshot = collection.snapshot();
  json.begin_object().key("name").text(collection.name());
  json.key("settings").json(index::settings_to_json(snapshot.settings()).dump());
  json.key("records").number(snapshot.record_count()).key("groups").number(snapshot.group_count());
  return json.key("links").number(snapshot.link_count()).end_object();
}

}  // namespace

void list_collections(const Call& call) {
  formats::JsonWriter json(call.response.body);
  json.begin_object().key("collections").begin_array();
  for (const auto& collection : call.database.list()) write_collection(json, *collection);
  json.end_array().end_object().end_line();
}

void put_collection(const Call& call) {
  const index::Settings settings = index::settings_from_json(call.json_object(R"({"radius": 3})"));
  if (call.database.create(call.name, settings)) call.response.status = 201;
  get_collection(call);
}

void get_collection(const Call& call) {
  formats::JsonWriter json(call.response.body);
  write_collection(json, *call.collection()).end_line();
}

void delete_collection(const Call& call) {
  call.database.drop(call.name);
  call.response.status = 204;
}

void get_ranges(const Call& call) {
  const storage::Snapshot snapshot = call.snapshot();
  const storage::MemoryUse memory = call.database.statistics().memory;
  formats::JsonWriter json(call.response.body);
  json.begin_object().key("memory").begin_object();
  json.key("budget").number(memory.budget).key("used").number(memory.used()).end_object();
  json.key("ranges").begin_array();
  snapshot.ranges([&](const storage::RangeReport& range) {
    json.begin_object().key("range").text(range.name).key("bytes").number(range.bytes);
    json.key("heat").figure(range.heat).key("replicated").boolean(range.replicated).end_object();
  });
  json.end_array().end_object().end_line();
}

}  // namespace nearjoin::server
