#include "storage/version.h"

#include "index/schemes/planner.h"
#include "storage/directories.h"

namespace nearjoin::storage {

index::LookupSpec Version::lookup_of(index::ValueSpan queries, index::Distance threshold,
                                     index::CachePolicy cache) const {
  return {.queries = queries,
          .threshold = threshold,
          .indexed = counters.nodes,
          .values = [this, cache](std::span<const Seq> nodes, const index::ValueVisitor& visit) {
            read_values(*this, nodes, cache, visit);
          }};
}

void Version::for_each_batch(const std::function<void(const FetchedRecords&)>& visit,
                             std::size_t count) const {
  for (Seq next = 0;;) {
    const FetchedRecords batch = records.read_from(next, count, *disk);
    if (batch.records.empty()) return;
    visit(batch);
    next = batch.records.back().seq + 1;
  }
}

std::vector<const index::Table*> Version::tables() const {
  std::vector<const index::Table*> all;
  for (const index::Table& table : directories) all.push_back(&table);
  for (const index::Table& table : index.tables) all.push_back(&table);
  if (next_index) {
    for (const index::Table& table : next_index->tables) all.push_back(&table);
  }
  return all;
}

const index::Table* Version::find_table(Space id) const {
  const auto among = [&](std::span<const index::Table> tables) {
    const bool holds = !tables.empty() && id >= tables.front().id() && id <= tables.back().id();
    return holds ? &tables[id - tables.front().id()] : nullptr;
  };
  if (const index::Table* table = among(directories)) return table;
  if (const index::Table* table = among(index.tables)) return table;
  return next_index ? among(next_index->tables) : nullptr;
}

index::Index empty_index(const index::Settings& settings, const index::Plan& plan, Owner owner) {
  return index::Index::of(index::make_scheme(settings, plan),
                          space_of(owner, plan.algorithm == "anchors" ? Family::anchors : Family::pieces));
}

Version empty_version(const Definition& definition, Budget& budget) {
  Version version{.definition = std::make_shared<Definition>(definition),
                  .records = Records(definition.owner),
                  .index = empty_index(definition.settings, definition.plan, definition.index_owner),
                  .budget = &budget};
  for (unsigned i = 0; i < kDirectoryCount; ++i) {
    version.directories[i] =
        index::Table({64, kDirectoryWidths[i]}, space_of(definition.owner, Family::lookups, i));
  }
  return version;
}

}  // namespace nearjoin::storage
