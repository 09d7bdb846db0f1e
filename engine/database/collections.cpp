// The verbs on whole collections, and on backups.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "engine/answers.h"
#include "engine/database/run.h"
#include "engine/reading.h"
#include "index/metrics/registry.h"
#include "storage/backups.h"

namespace nearjoin::engine {
namespace {

using storage::Database;

formats::JsonWriter& write_collection(formats::JsonWriter& json,
                                      const storage::CollectionSummary& collection) {
  json.begin_object().key("name").text(collection.name);
  json.key("settings").json(index::settings_to_json(collection.settings()).dump());
  json.key("records").number(collection.records).key("groups").number(collection.groups);
  json.key("links").number(collection.links);
  if (collection.unusual_columns != 0) json.key("has_decimal_commas").boolean(true);
  return json.end_object();
}

void list(Database& database, Call& call) {
  formats::JsonWriter json(call.out);
  json.begin_object().key("collections").begin_array();
  database.list([&](const storage::CollectionSummary& collection) { write_collection(json, collection); });
  json.end_array().end_object().end_line();
}

void describe(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot();
  formats::JsonWriter json(call.out);
  write_collection(json, {call.name, snapshot.record_count(), snapshot.group_count(), snapshot.link_count(),
                          [&] { return snapshot.settings(); }, snapshot.unusual_columns()})
      .end_line();
}

void create(Database& database, Call& call) {
  const index::Settings settings = index::settings_from_json(Text(call).settings_object(R"({"radius": 3})"));
  if (database.create(call.name, settings, call.ticket)) call.begin_created();
  describe(database, call);
}

void drop(Database& database, Call& call) { database.drop(call.name, call.ticket); }

formats::JsonWriter& begin_range(formats::JsonWriter& json, const storage::RangeReport& range) {
  json.begin_object().key("range").text(range.name).key("bytes").number(range.bytes);
  return json.key("heat").figure(range.heat).key("replicated").boolean(range.replicated);
}

void write_nodes(formats::JsonWriter& json, std::string_view key, std::span<const std::string> nodes) {
  json.key(key).begin_array();
  for (const std::string& node : nodes) json.text(node);
  json.end_array();
}

// Nodes cut their ranges each in its own way, so the ranges of a collection that they share are its slices.
void write_cluster_ranges(formats::JsonWriter& json, const storage::Snapshot& snapshot,
                          const cluster::Layout& layout) {
  const auto write = [&](const storage::RangeReport& range, std::span<const std::string> holders,
                         std::span<const std::string> replicas) {
    write_nodes(begin_range(json, range), "holders", holders);
    write_nodes(json, "replicas", replicas);
    json.end_object();
  };
  for (std::size_t number = 0; number < layout.slices.size(); ++number) {
    const auto& [bytes, heat, holders, replicas] = layout.slices[number];
    write({fmt::format("slice/{}", number), bytes, heat, !replicas.empty()}, holders, replicas);
  }
  if (!layout.slices.empty()) return;
  snapshot.ranges([&](const storage::RangeReport& range) {
    write(range, layout.nodes, {&layout.self, range.replicated ? 1U : 0U});
  });
}

void ranges(Database& database, Call& call) {
  const storage::Snapshot snapshot = database.find(call.name)->snapshot();
  const cluster::Layout layout =
      call.cluster != nullptr ? call.cluster->layout_of(call.name) : cluster::Layout();
  const storage::MemoryUse memory = database.statistics().memory;
  formats::JsonWriter json(call.out);
  json.begin_object().key("memory").begin_object();
  json.key("budget").number(memory.budget).key("used").number(memory.used()).end_object();
  json.key("ranges").begin_array();
  if (call.cluster != nullptr) {
    write_cluster_ranges(json, snapshot, layout);
  } else {
    snapshot.ranges([&](const storage::RangeReport& range) { begin_range(json, range).end_object(); });
  }
  json.end_array().end_object().end_line();
}

void forecast(Database& database, Call& call) {
  write_forecast(database.find(call.name)->snapshot().forecast(), call.out);
}

formats::JsonWriter& write_backup(formats::JsonWriter& json, const storage::Backup& backup) {
  json.begin_object().key("name").text(backup.name).key("path").text(backup.path.string());
  return json.key("bytes").number(backup.bytes).end_object();
}

void backup(Database& database, Call& call) {
  const storage::Backup made = database.backups().make();
  call.begin_created();
  formats::JsonWriter json(call.out);
  write_backup(json, made).end_line();
}

void backups(Database& database, Call& call) {
  formats::JsonWriter json(call.out);
  json.begin_object().key("backups").begin_array();
  for (const storage::Backup& each : database.backups().list()) write_backup(json, each);
  json.end_array().end_object().end_line();
}

void remove_backup(Database& database, Call& call) { database.backups().remove(call.name); }

}  // namespace

Implementations collection_verbs() {
  return {{"list", list},     {"create", create},     {"describe", describe},
          {"drop", drop},     {"forecast", forecast}, {"ranges", ranges},
          {"backup", backup}, {"backups", backups},   {"remove_backup", remove_backup}};
}

}  // namespace nearjoin::engine
