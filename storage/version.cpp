#include "storage/version.h"

#include "index/schemes/planner.h"
#include "storage/directories.h"

namespace nearjoin {

LookupSpec Version::lookup_of(ValueSpan queries, Distance threshold, CachePolicy cache) const {
  return {.queries = queries,
          .threshold = threshold,
          .indexed = counters.nodes,
          .values = [this, cache](std::span<const Seq> nodes, const ValueVisitor& visit) {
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

std::vector<const Table*> Version::tables() const {
  std::vector<const Table*> all;
  for (const Table& table : directories) all.push_back(&table);
  for (const Table& table : index.tables) all.push_back(&table);
  if (next_index) {
    for (const Table& table : next_index->tables) all.push_back(&table);
  }
  return all;
}

const Table* Version::find_table(Space id) const {
  const auto among = [&](std::span<const Table> tables) {
    const bool holds = !tables.empty() && id >= tables.front().id() && id <= tables.back().id();
    return holds ? &tables[id - tables.front().id()] : nullptr;
  };
  if (const Table* table = among(directories)) return table;
  if (const Table* table = among(index.tables)) return table;
  return next_index ? among(next_index->tables) : nullptr;
}

Index empty_index(const Settings& settings, const Plan& plan, Owner owner) {
  return Index::of(make_scheme(settings, plan),
                   space_of(owner, plan.algorithm == "anchors" ? Family::anchors : Family::pieces));
}

Version empty_version(const Definition& definition, Budget& budget) {
  Version version{.definition = std::make_shared<Definition>(definition),
                  .records = Records(definition.owner),
                  .index = empty_index(definition.settings, definition.plan, definition.index_owner),
                  .budget = &budget};
  for (unsigned i = 0; i < kDirectoryCount; ++i) {
    version.directories[i] = Table({64, kDirectoryWidths[i]}, space_of(definition.owner, Family::lookups, i));
  }
  return version;
}

}  // namespace nearjoin
