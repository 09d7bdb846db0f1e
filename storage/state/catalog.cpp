#include "storage/state/catalog.h"

#include <bit>
#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"
#include "index/schemes/planner.h"
#include "index/text/unicode.h"
#include "storage/partitions/partitions.h"
#include "storage/state/ranges.h"

namespace nearjoin::storage {
namespace {

void load_ranges(index::Table& table, const DiskView& disk) {
  std::vector<index::KeyRange> ranges;
  disk.scan(ranges_table(table.id()), 0, [&](std::uint64_t start, std::string_view value) {
    Decoder decoder(value);
    const std::uint64_t depth = decoder.number();
    if (depth > 32 || start != (ranges.empty() ? 0 : ranges.back().last() + 1)) throw_damaged();
    ranges.push_back({.replicated = false,
                      .depth = static_cast<std::uint8_t>(depth),
                      .start = start,
                      .stored = decoder.number(),
                      .heat = std::make_shared<index::Heat>()});
    return true;
  });
  if (ranges.empty()) return;
  if (ranges.back().last() + 1 != 0) throw_damaged();
  table.replace(std::move(ranges));
}

nlohmann::json text_version() { return {{"rules", index::kTextRulesVersion}, {"icu", index::icu_version()}}; }

// Synonyms are not checked again, since newer text rules may refuse what older ones took.
index::Settings stored_settings(nlohmann::json json) {
  const nlohmann::json synonyms = json.value("synonyms", nlohmann::json::object());
  json.erase("synonyms");
  index::Settings settings = index::settings_from_json(json);
  for (const auto& synonym : synonyms.items())
    settings.text.synonyms.emplace_back(synonym.key(), synonym.value());
  return settings;
}

Definition definition_from(KeyspaceId keyspace, const nlohmann::json& json) {
  const index::Settings settings = stored_settings(json.at("settings"));
  return {.name = json.at("name"),
          .keyspace = keyspace,
          .uid = json.at("uid"),
          .settings = settings,
          .index_keyspace = KeyspaceId(json.at("index_owner").get<std::uint64_t>()),
          .plan = index::plan_from_json(settings, json.at("plan")),
          .planned_for = json.at("planned_for"),
          .graph_keyspace = KeyspaceId(json.value("graph_owner", std::uint64_t{0}))};
}

std::shared_ptr<Partitions> load_partitions(const Version& version, const DiskView& disk) {
  const KeyspaceId keyspace = version.definition->graph_keyspace;
  if (keyspace == kNoKeyspace) return nullptr;
  Manifest manifest = Manifest::decode(disk.get(manifest_table(keyspace), 0).value_or(""));
  auto marks = std::make_shared<ChangeMarks>(manifest.end);
  if (manifest.commits != version.counters.commits) marks->mark_all_changed();
  return std::make_shared<Partitions>(keyspace, std::move(manifest), std::move(marks));
}

}  // namespace

void save_definition(const Definition& definition, Batch& batch) {
  nlohmann::json json{{"name", definition.name},
                      {"uid", definition.uid},
                      {"settings", index::settings_to_json(definition.settings)},
                      {"index_owner", std::uint64_t{definition.index_keyspace}},
                      {"plan", index::plan_to_json(definition.settings, definition.plan)},
                      {"planned_for", definition.planned_for},
                      {"graph_owner", std::uint64_t{definition.graph_keyspace}}};
  if (definition.settings.metric->reads_text()) json["text_version"] = text_version();
  batch.put(kCollectionsTable, definition.keyspace, json.dump());
}

void erase_collection(const Definition& definition, Batch& batch) {
  batch.erase(kCollectionsTable, definition.keyspace);
  for (const KeyspaceId keyspace :
       {definition.keyspace, definition.index_keyspace, definition.graph_keyspace}) {
    if (keyspace != kNoKeyspace) batch.erase_keyspace(keyspace);
  }
}

void save_counters(KeyspaceId keyspace, const Counters& counters, Batch& batch) {
  batch.put(counters_table(keyspace), 0, counters.encode());
}

void save_uncompacted(KeyspaceId keyspace, std::uint64_t bytes, Batch& batch) {
  std::string value;
  put_number(value, bytes);
  batch.put(counters_table(keyspace), 1, value);
}

void save_range(const index::Table& table, const index::KeyRange& range, Batch& batch) {
  std::string value;
  put_number(value, range.depth);
  put_number(value, range.stored);
  batch.put(ranges_table(table.id()), range.start, value);
}

std::vector<Definition> load_definitions(const DiskView& disk) {
  std::vector<Definition> definitions;
  disk.scan(kCollectionsTable, 0, [&](std::uint64_t keyspace, std::string_view value) {
    definitions.push_back(definition_from(KeyspaceId(keyspace), nlohmann::json::parse(value)));
    return true;
  });
  return definitions;
}

std::vector<Definition> load_outdated_definitions(const DiskView& disk) {
  std::vector<Definition> outdated;
  disk.scan(kCollectionsTable, 0, [&](std::uint64_t keyspace, std::string_view value) {
    const auto json = nlohmann::json::parse(value);
    if (json.value("text_version", nlohmann::json()) == text_version()) return true;
    Definition definition = definition_from(KeyspaceId(keyspace), json);
    if (definition.settings.metric->reads_text()) outdated.push_back(std::move(definition));
    return true;
  });
  return outdated;
}

Version load_version(const Definition& definition, const DiskView& disk, Budget& budget) {
  Version version = empty_version(definition, budget);
  version.counters = Counters::decode(disk.get(counters_table(definition.keyspace), 0).value_or(""));
  // If the first flush never ended, anything may have been written.
  const auto uncompacted = disk.get(counters_table(definition.keyspace), 1);
  version.backlog.uncompacted = uncompacted ? Decoder(*uncompacted).number() : std::uint64_t{1} << 62;
  version.partitions = load_partitions(version, disk);
  version.records.load(disk);
  for (index::Table& table : version.secondaries) load_ranges(table, disk);
  for (index::Table& table : version.index.tables) load_ranges(table, disk);
  return version;
}

// This is no edit, because heat changes no version. If the collection has just been dropped, opening clears
// the row away.
void save_heat(const Version& version, Disk& disk) {
  std::string row;
  for (const RangeStatus& range : list_ranges(version)) {
    if (range.heat->value() == 0) continue;
    put_number(row, range.table_id);
    put_number(row, range.start);
    put_number(row, std::bit_cast<std::uint32_t>(range.heat->value()));
  }
  if (row.empty()) return;
  Batch batch(disk);
  batch.put(heat_table(version.keyspace()), 0, row);
  disk.write(batch, Sync::no);
}

void load_heat(const Version& version) {
  const std::string row = version.disk->get(heat_table(version.keyspace()), 0).value_or("");
  for (Decoder decoder(row); !decoder.done();) {
    const TableId table_id(decoder.number());
    const std::uint64_t start = decoder.number();
    const auto heat = std::bit_cast<float>(static_cast<std::uint32_t>(decoder.number()));
    if (const index::Table* table = version.find_table(table_id)) {
      table->range_of(start).heat->set(heat);
    } else if (table_id == record_pages_table(version.keyspace()) &&
               start < version.records.ranges().size()) {
      version.records.ranges()[start].heat->set(heat);
    } else if (Partitions* partitions = partitions_in(version, table_id);
               partitions != nullptr && !partitions->is_dynamic(start)) {
      partitions->heat(start).set(heat);
    }
  }
}

}  // namespace nearjoin::storage
