#include "storage/state/version.h"

#include "index/schemes/planner.h"
#include "storage/slices/gathered_hits.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {
namespace {

auto fields_of(auto& c) {
  return std::tie(c.commits, c.next_seq, c.records, c.distinct_values, c.groups, c.next_label, c.assigned_ids,
                  c.removals, c.feed_start, c.links, c.next_due, c.unusual_columns);
}

}  // namespace

std::string Counters::encode() const {
  std::string out;
  std::apply([&](auto... field) { (put_number(out, field), ...); }, fields_of(*this));
  return out;
}

// An older format lacks the last fields.
Counters Counters::decode(std::string_view bytes) {
  Counters counters;
  Decoder in(bytes);
  std::apply([&]<typename... T>(T&... field) { ((field = T(in.done() ? 0 : in.number())), ...); },
             fields_of(counters));
  return counters;
}

void Version::set_disk(std::shared_ptr<const DiskView> view) {
  disk = std::move(view);
  for (const index::Table* table : tables()) const_cast<index::Table*>(table)->set_source(disk.get());
}

void Version::set_holders(SliceHolders* holders, NodeIds* asked) {
  gatherer = holdings.whole.all()
                 ? nullptr
                 : std::make_shared<Gatherer>(
                       holders, VersionName{definition->name, definition->uid, counters.commits},
                       holdings.whole, slice_heat, asked);
  for (Secondary& table : secondaries) table.set_gatherer(gatherer);
}

index::LookupSpec Version::lookup_of(index::ValueSpan queries, index::Distance threshold,
                                     const QueryContext& context) const {
  return {.queries = queries,
          .threshold = threshold,
          .indexed = counters.distinct_values,
          .values = [&](std::span<const index::Ref> refs, const index::ValueVisitor& visit) {
            read_values(*this, ids_from<Seq>(refs), context, visit);
          }};
}

void Version::search(index::ValueSpan queries, index::Distance threshold, const QueryContext& context,
                     const index::HitSink& sink, std::span<index::SearchStats> stats) const {
  const index::LookupSpec spec = lookup_of(queries, threshold, context);
  gatherer ? gather_hits(*gatherer, index, spec, context.with(budget->probes), sink, stats)
           : index.search(spec, context.with(budget->probes), sink, stats);
}

void Version::search(index::ValueSpan queries, index::Distance threshold, const QueryContext& context,
                     index::HitPool& pool) const {
  if (gatherer) return search(queries, threshold, context, pool.sink(0));
  pool.add_search(index, lookup_of(queries, threshold, context), context.with(budget->probes));
}

FetchedRecords Version::fetch(std::span<const Seq> seqs, Detail detail, const QueryContext& context,
                              std::size_t most_bytes) const {
  return gatherer ? gathered_records().fetch(seqs, detail, context.cache, most_bytes)
                  : records.fetch(seqs, detail, *disk, context.cache, most_bytes);
}

FetchedRecords Version::read_from(Seq from, std::size_t count, Detail detail) const {
  if (!gatherer) return records.read_from(from, count, *disk, detail);
  return from < counters.next_seq ? gathered_records().read_from(from, count, detail) : FetchedRecords();
}

std::vector<std::uint64_t> Version::filled_ranges() const {
  return gatherer ? *gathered_records().filled_ranges() : records.filled_ranges();
}

void Version::for_each_batch(const std::function<void(const FetchedRecords&)>& visit, std::size_t count,
                             Detail detail) const {
  for (Seq next;;) {
    const FetchedRecords batch = read_from(next, count, detail);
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

index::SliceCut Version::cut_of(const index::Table& table) const {
  return {table.shape(), table.id() - table_id(keyspace_of(table.id()), family_of(table.id()))};
}

const index::Table* Version::find_table(TableId id) const {
  const auto among = [&](const auto& tables) -> const index::Table* {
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
        Secondary(i, kSecondaryWidths[i], table_id(definition.keyspace, Family::lookups, i));
    version.secondaries[i].set_delta_meter(&budget.held_deltas);
  }
  if (definition.next_index_keyspace != kNoKeyspace)
    version.next_index =
        empty_index(definition.settings, definition.next_plan, definition.next_index_keyspace, budget);
  return version;
}

}  // namespace nearjoin::storage
