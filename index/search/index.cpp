#include "index/search/index.h"

#include <algorithm>
#include <atomic>

#include "base/cancellation.h"
#include "base/parallel.h"

namespace nearjoin::index {
namespace {

constexpr double kEntriesInABatch = 1 << 18;  // in one table
constexpr double kBytesInABatch = 24 << 20;   // in all tables
constexpr std::size_t kValuesWorthThreads = 1024;

}  // namespace

Index Index::of(std::shared_ptr<const Scheme> scheme, TableId first_table_id) {
  Index index{std::move(scheme)};
  for (const TableShape shape : index.scheme->tables()) index.tables.emplace_back(shape, first_table_id++);
  return index;
}

std::size_t Index::batch_limit(std::size_t count, const ValueAt& value_at) const {
  double bytes = 0;  // of one entry in each table
  for (const Table& table : tables) bytes += static_cast<double>(entry_bytes(table.shape().width));
  const double most = std::min(kEntriesInABatch, kBytesInABatch / bytes);
  double entries = 0;
  for (std::size_t i = 0; i < count; ++i) {
    entries += scheme->count_entries(value_at(i));
    if (entries > most) return std::max<std::size_t>(i, 1);
  }
  return count;
}

std::size_t Index::apply(const Postings& erased, const Postings& added, InsertMode mode,
                         const SliceSet& slices) {
  std::atomic<std::size_t> bytes = 0;
  const Scheme::Poster post_erased = scheme->poster(erased.values, erased.refs);
  const Scheme::Poster post_added = scheme->poster(added.values, added.refs);
  const auto apply_to = [&](std::size_t number) {
    stop_if_cancelled();
    Table& table = tables[number];
    Entries entries(table.shape().width);
    post_erased(number, entries);
    entries.erase_all();
    post_added(number, entries);
    RunBuffer changes = entries.sorted();
    if (!slices.all()) changes = cut_of(number).within(slices, changes.run());
    table.apply(changes.run(), mode);
    bytes += Block::bytes_for(changes.run().count, table.shape(), 0);
  };
  if (erased.refs.size() + added.refs.size() >= kValuesWorthThreads) {
    parallel_for(tables.size(), apply_to);
  } else {
    for (std::size_t number = 0; number < tables.size(); ++number) apply_to(number);
  }
  return bytes;
}

void Index::search(const LookupSpec& spec, const QueryContext& context, const HitSink& sink,
                   std::span<SearchStats> stats) const {
  if (spec.queries.empty()) return;
  const std::unique_ptr<Lookup> lookup = scheme->prepare(spec);
  std::vector<Distance> limits(spec.queries.size(), spec.threshold);
  for (std::size_t i = 0; i < stats.size(); ++i) stats[i].fallback = scheme->fallback_for(spec.queries[i]);
  for (unsigned number = 0; number < tables.size(); ++number) {
    search_table(*lookup, lookup->open(number), tables[number], context, limits, sink, stats);
  }
}

void search_table(Lookup& lookup, Access access, const Table& table, const QueryContext& context,
                  std::span<Distance> limits, const HitSink& sink, std::span<SearchStats> stats) {
  if (access == Access::skip) return;
  std::vector<Hit> hits;
  const BucketSink match = [&](std::span<const Bucket> buckets, const Origin* origins) {
    if (!stats.empty()) {
      for (const Bucket& bucket : buckets) stats[bucket.query].candidates += bucket.count;
    }
    for (std::size_t begin = 0, end = 0; begin < buckets.size(); begin = end) {
      stop_if_cancelled();
      for (std::size_t entries = 0; end < buckets.size() && entries < kEntriesAtOnce; ++end) {
        entries += buckets[end].count;
      }
      hits.clear();
      lookup.match(buckets.subspan(begin, end - begin), origins + begin, limits.data(), hits);
      if (!hits.empty()) sink(hits, limits);
    }
  };

  Prober prober(table, context, match, stats);
  if (access == Access::scan) {
    std::vector<std::uint32_t> queries;
    for (std::uint32_t query = 0; query < limits.size(); ++query) {
      if (!lookup.scans(query)) continue;
      queries.push_back(query);
      if (!stats.empty()) stats[query].scanned = true;
    }
    prober.scan(queries);
    return;
  }
  ProbeQueue probes([&](std::span<const Probe> chunk) { prober.probe(chunk); });
  for (std::uint32_t query = 0; query < limits.size();) {
    query = lookup.add_probes_from(query, limits.size(), probes);
    probes.flush();
    prober.finish();
    lookup.forget();
  }
}

}  // namespace nearjoin::index
