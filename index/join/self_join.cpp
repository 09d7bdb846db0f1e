#include "index/join/self_join.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>
#include <random>

#include "index/parallel.h"
#include "index/rows/rows.h"
#include "index/search/hit_pool.h"

namespace nearjoin {
namespace {

constexpr std::size_t kFirstBatch = 16;
constexpr unsigned kSlicesForAThread = 8;

// Drawn at random, but the same each time.
Values sample_of(ValueSpan values) {
  const std::size_t count = std::min(values.size(), kSampleSize);
  std::minstd_rand random(count + 1);
  Values sample;
  for (std::size_t i = 0; i < count && sample.bytes() < kSampleBytes; ++i) {
    const std::size_t begin = i * values.size() / count;
    sample.push_back(values[begin + random() % ((i + 1) * values.size() / count - begin)]);
  }
  return sample;
}

// Values whose entries are held at once: all of them, or else those under one share of the keys.
struct Slice : Stretch {
  std::uint32_t shares = 1;
};

// A lookup of codes remembers no pairs, so a code that has too many entries by itself can be taken in shares.
Slice next_slice(const Scheme& scheme, const Settings& settings, ValueSpan values, std::size_t begin) {
  const double most = entries_in_a_slice(static_cast<double>(values.size()));
  Slice slice{{begin, begin}};
  double entries = 0;
  for (; slice.end < values.size() && entries < most; ++slice.end)
    entries += scheme.count_entries(values[slice.end]);
  if (has_codes(settings.metric)) slice.shares = static_cast<std::uint32_t>(std::max(entries / most, 1.0));
  return slice;
}

// The map step.
Table table_of(const Scheme& scheme, unsigned number, ValueSpan values, Slice slice, std::uint32_t share) {
  Table table(scheme.tables()[number]);
  table.apply(entries_of(scheme, number, values, slice, {share, slice.shares}).run(), Novelty::all_new);
  return table;
}

double share_before(std::size_t at, Stretch whole) {
  return static_cast<double>(at - whole.begin) / static_cast<double>(whole.end - whole.begin);
}

void join_in_order(const Scheme& scheme, const Settings& settings, ValueSpan values,
                   const Interrupt& interrupt, const JoinSink& sink, const Progress& progress) {
  const Distance threshold = settings.threshold;
  const unsigned tables = scheme.tables().size();
  PacedBatches pace(kFirstBatch, kMostHitsOfAJoin);
  const auto reduce = [&](unsigned part, const Table& table, Slice slice) {
    const unsigned number = part % tables;
    const Stretch visitors = scheme.visitors(values, slice);
    for (std::size_t at = visitors.begin; at < visitors.end;) {
      interrupt();
      std::optional<HitPool> pool;
      at = pace.advance(at, visitors.end, [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
        pool.emplace(most_hits);
        for_each_slice(
            end - begin,
            [&](std::size_t from, std::size_t to) {
              const std::size_t first = begin + from;
              const auto lookup = scheme.prepare(
                  {values.subspan(first, to - from), threshold, values.size(), first, store_of(values)});
              std::vector<Distance> limits(to - from, threshold);
              search_table(*lookup, lookup->open(number), table, {}, limits, pool->sink(first), {});
            },
            kSlicesForAThread);
        return PacedBatches::Done{end - begin, pool->size()};
      });
      for (const std::vector<Hit>& hits : pool->parts()) sink(hits);
      const double of_slice = (part + share_before(at, visitors)) / (tables * slice.shares);
      if (progress)
        progress(std::lerp(share_before(slice.begin, {0, values.size()}),
                           share_before(slice.end, {0, values.size()}), of_slice));
    }
  };
  for (Slice slice; slice.end < values.size();) {
    slice = next_slice(scheme, settings, values, slice.end);
    const unsigned parts = tables * slice.shares;
    for (unsigned first = 0; first < parts; first += tables_at_once()) {
      interrupt();
      std::vector<Table> built(std::min(tables_at_once(), parts - first));
      parallel_for(built.size(), [&](std::size_t i) {
        built[i] = table_of(scheme, (first + i) % tables, values, slice, (first + i) / tables);
      });
      for (unsigned i = 0; i < built.size(); ++i) reduce(first + i, built[i], slice);
    }
  }
}

}  // namespace

unsigned tables_at_once() { return std::min(thread_count(), 4U); }

std::uint64_t memory_of_a_slice(std::uint64_t values, std::uint64_t bytes) {
  constexpr double kEntryBytes = 80;  // while they are sorted
  constexpr double kMostEntriesForAByte = 8;
  return static_cast<std::uint64_t>(kEntryBytes *
                                    std::min(entries_in_a_slice(static_cast<double>(values)),
                                             kMostEntriesForAByte * static_cast<double>(bytes)));
}

Plan plan_self_join(const Settings& settings, ValueSpan values) {
  const Values sample = sample_of(values);
  const Workload workload{Use::one_shot, values.size(), sample};
  refuse_if_hopeless(settings, workload);
  return choose_plan(settings, workload);
}

std::vector<std::uint32_t> put_in_order(const Scheme& scheme, std::vector<std::string_view>& values) {
  std::vector<std::uint64_t> ranked(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    ranked[i] = std::uint64_t{scheme.rank_of(values[i])} << 32 | i;
  if (std::is_sorted(ranked.begin(), ranked.end())) return {};
  boost::sort::spreadsort::integer_sort(ranked.begin(), ranked.end());
  std::vector<std::uint32_t> positions(ranked.begin(), ranked.end());
  const std::vector<std::string_view> before = values;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = before[positions[i]];
  return positions;
}

void self_join(const Settings& settings, ValueSpan values, const Interrupt& interrupt, const JoinSink& sink,
               const Progress& progress) {
  if (values.size() < 2) return;
  const std::unique_ptr<Scheme> scheme = make_scheme(settings, plan_self_join(settings, values));
  Values recoded;
  if (const auto for_recoded = scheme->recode(values, recoded))
    return join_in_order(*for_recoded, settings, recoded.views(), interrupt, sink, progress);

  std::vector<std::string_view> ordered(values.begin(), values.end());
  const std::vector<std::uint32_t> positions = put_in_order(*scheme, ordered);
  std::vector<Hit> moved_back;
  const JoinSink move_back = [&](std::span<const Hit> hits) {
    moved_back.clear();
    for (const Hit& hit : hits)
      moved_back.push_back({positions[hit.ref], hit.distance, positions[hit.query]});
    sink(moved_back);
  };
  join_in_order(*scheme, settings, ordered, interrupt, positions.empty() ? sink : move_back, progress);
}

}  // namespace nearjoin
