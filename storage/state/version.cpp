#include "storage/state/version.h"

#include "index/schemes/planner.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {
namespace {

auto fields_of(auto& c) {
  return std::tie(c.commits, c.next_seq, c.records, c.distinct_values, c.groups, c.next_label, c.assigned_ids,
                  c.removals, c.feed_start, c.links);
}

index::LookupSpec lookup_of(const Version& version, index::ValueSpan queries, index::Distance threshold,
                            const QueryContext& context) {
  return {.queries = queries,
          .threshold = threshold,
          .indexed = version.counters.distinct_values,
          .values = [&](std::span<const index::Ref> refs, const index::ValueVisitor& visit) {
            read_values(version, ids_from<Seq>(refs), context, visit);
          }};
}

}  // namespace

std::string Counters::encode() const {
  std::string out;
  std::apply([&](auto... field) { (put_number(out, field), ...); }, fields_of(*this));
  if (next_due != kNoExpiry) put_number(out, next_due);
  return out;
}

// An older format lacks the last fields.
Counters Counters::decode(std::string_view bytes) {
  Counters counters;
  Decoder in(bytes);
  std::apply([&]<typename... T>(T&... field) { ((field = T(in.done() ? 0 : in.number())), ...); },
             fields_of(counters));
  if (!in.done()) counters.next_due = in.number();
  return counters;
}

void Version::set_disk(std::shared_ptr<const DiskView> view) {
  disk = std::move(view);
  for (const index::Table* table : tables()) const_cast<index::Table*>(table)->set_source(disk.get());
}

void Version::search(index::ValueSpan queries, index::Distance threshold, const QueryContext& context,
                     const index::HitSink& sink, std::span<index::SearchStats> stats) const {
  index.search(lookup_of(*this, queries, threshold, context), context.with(budget->probes), sink, stats);
}

void Version::search(index::ValueSpan queries, index::Distance threshold, const QueryContext& context,
                     index::HitPool& pool) const {
  pool.add_search(index, lookup_of(*this, queries, threshold, context), context.with(budget->probes));
}

void Version::for_each_batch(const std::function<void(const FetchedRecords&)>& visit, std::size_t count,
                             Detail detail) const {
  for (Seq next;;) {
    const FetchedRecords batch = records.read_from(next, count, *disk, detail);
    if (batch.records.empty()) return;
    visit(batch);
    next = batch.records.back().seq + 1;
  }
}

std::vector<const index::Table*> Version::tables() const {
  std::vector<const index::Table*> all;
  for (const index::Table& table : secondaries) all.push_back(&table);
  for (const index::Table& table : index.tables) all.push_back(&table);
  if (next_index) {
    for (const index::Table& table : next_index->tables) all.push_back(&table);
  }
  return all;
}

const index::Table* Version::find_table(TableId id) const {
  const auto among = [&](std::span<const index::Table> tables) {
    const bool holds = !tables.empty() && id >= tables.front().id() && id <= tables.back().id();
    return holds ? &tables[id - tables.front().id()] : nullptr;
  };
  if (const index::Table* table = among(secondaries)) return table;
  if (const index::Table* table = among(index.tables)) return table;
  return next_index ? among(next_index->tables) : nullptr;
}

std::shared_ptr<const Definition> shared_copy(const Definition& definition, Budget& budget) {
  return make_charged(budget.range_tables, [&] { return std::make_unique<Definition>(definition); });
}

index::Index empty_index(const index::Settings& settings, const index::Plan& plan, KeyspaceId keyspace,
                         Budget& budget) {
  index::Index made =
      index::Index::of(make_charged(budget.range_tables, [&] { return index::make_scheme(settings, plan); }),
                       table_id(keyspace, plan.algorithm == "anchors" ? Family::anchors : Family::pieces));
  for (index::Table& table : made.tables) table.set_delta_meter(&budget.held_deltas);
  return made;
}

Version empty_version(const Definition& definition, Budget& budget) {
  const auto shared = shared_copy(definition, budget);
  Version version{
      .definition = shared,
      .records = Records(definition.keyspace, {shared, &shared->settings}),
      .index = empty_index(definition.settings, definition.plan, definition.index_keyspace, budget),
      .budget = &budget};
  for (unsigned i = 0; i < kSecondaryCount; ++i) {
    version.secondaries[i] =
        index::Table({64, kSecondaryWidths[i]}, table_id(definition.keyspace, Family::lookups, i));
    version.secondaries[i].set_delta_meter(&budget.held_deltas);
  }
  return version;
}

}  // namespace nearjoin::storage
