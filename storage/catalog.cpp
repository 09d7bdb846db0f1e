#include "storage/catalog.h"

#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"
#include "index/schemes/planner.h"
#include "index/text/text_version.h"

namespace nearjoin::storage {
namespace {

constexpr std::array kCounterFields{&Counters::commits,      &Counters::next_seq, &Counters::records,
                                    &Counters::nodes,        &Counters::groups,   &Counters::next_label,
                                    &Counters::assigned_ids, &Counters::removals, &Counters::feed_start,
                                    &Counters::links};

void load_ranges(index::Table& table, const DiskView& disk) {
  std::vector<index::KeyRange> ranges;
  disk.scan(ranges_space(table.id()), 0, [&](std::uint64_t start, std::string_view value) {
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

Definition definition_from(Owner owner, const nlohmann::json& json) {
  const index::Settings settings = stored_settings(json.at("settings"));
  return {.name = json.at("name"),
          .owner = owner,
          .uid = json.at("uid"),
          .settings = settings,
          .index_owner = json.at("index_owner"),
          .plan = index::plan_from_json(settings, json.at("plan")),
          .planned_for = json.at("planned_for"),
          .graph_owner = json.value("graph_owner", Owner{0})};
}

}  // namespace

void save_definition(const Definition& definition, Batch& batch) {
  nlohmann::json json{{"name", definition.name},
                      {"uid", definition.uid},
                      {"settings", index::settings_to_json(definition.settings)},
                      {"index_owner", definition.index_owner},
                      {"plan", index::plan_to_json(definition.settings, definition.plan)},
                      {"planned_for", definition.planned_for},
                      {"graph_owner", definition.graph_owner}};
  if (definition.settings.metric->reads_text()) json["text_version"] = text_version();
  batch.put(kCollectionsSpace, definition.owner, json.dump());
}

void redefine(Version& next, Batch& batch, const std::function<void(Definition&)>& change) {
  auto definition = std::make_shared<Definition>(*next.definition);
  change(*definition);
  if (!definition->name.empty()) save_definition(*definition, batch);
  next.definition = std::move(definition);
}

void save_counters(Owner owner, const Counters& counters, Batch& batch) {
  std::string value;
  for (const auto field : kCounterFields) put_number(value, counters.*field);
  batch.put(counters_space(owner), 0, value);
}

void save_uncompacted(Owner owner, std::uint64_t bytes, Batch& batch) {
  std::string value;
  put_number(value, bytes);
  batch.put(counters_space(owner), 1, value);
}

// If the first flush never ended, anything may have been written.
std::uint64_t load_uncompacted(Owner owner, const DiskView& disk) {
  const auto value = disk.get(counters_space(owner), 1);
  return value ? Decoder(*value).number() : std::uint64_t{1} << 62;
}

void save_range(const index::Table& table, const index::KeyRange& range, Batch& batch) {
  std::string value;
  put_number(value, range.depth);
  put_number(value, range.stored);
  batch.put(ranges_space(table.id()), range.start, value);
}

std::vector<Definition> load_definitions(const DiskView& disk) {
  std::vector<Definition> definitions;
  disk.scan(kCollectionsSpace, 0, [&](Owner owner, std::string_view value) {
    definitions.push_back(definition_from(owner, nlohmann::json::parse(value)));
    return true;
  });
  return definitions;
}

std::vector<Definition> load_outdated_definitions(const DiskView& disk) {
  std::vector<Definition> outdated;
  disk.scan(kCollectionsSpace, 0, [&](Owner owner, std::string_view value) {
    const auto json = nlohmann::json::parse(value);
    if (json.value("text_version", nlohmann::json()) == text_version()) return true;
    Definition definition = definition_from(owner, json);
    if (definition.settings.metric->reads_text()) outdated.push_back(std::move(definition));
    return true;
  });
  return outdated;
}

Version load_version(const Definition& definition, const DiskView& disk, Budget& budget) {
  Version version = empty_version(definition, budget);
  if (const auto value = disk.get(counters_space(definition.owner), 0)) {
    Decoder decoder(*value);
    for (const auto field : kCounterFields) version.counters.*field = decoder.done() ? 0 : decoder.number();
  }
  version.records = Records::load(definition.owner, disk);
  for (index::Table& table : version.directories) load_ranges(table, disk);
  for (index::Table& table : version.index.tables) load_ranges(table, disk);
  return version;
}

}  // namespace nearjoin::storage
