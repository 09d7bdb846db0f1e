// The one-shot self-join. It goes through a scheme's tables a few at a time, so that only those are in
// memory.
//
// A scheme may offer a Sweep, which joins one table with itself directly. Otherwise the values are sorted by
// rank, which is mostly their size, and taken in slices: a slice is posted in a table, and then looked up by
// just those values that can match one in it. Either way the work goes in batches that shrink when they find
// more pairs than fit in memory.

#include "index/join/self_join.h"

#include <algorithm>
#include <boost/sort/spreadsort/integer_sort.hpp>
#include <cmath>
#include <random>

#include "base/parallel.h"
#include "formats/row/rows.h"

namespace nearjoin::index {
namespace {

using Progress = std::function<void(double done)>;

constexpr std::size_t kFirstBatch = 16;
constexpr unsigned kSlicesForAThread = 8;

// Drawn at random, but the same each time.
Values sample_of(ValueSpan values) {
  const std::size_t count = std::min(values.size(), formats::kSampleSize);
  std::minstd_rand random(count + 1);
  Values sample;
  for (std::size_t i = 0; i < count && sample.bytes() < formats::kSampleBytes; ++i) {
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
  if (settings.metric->has_codes()) slice.shares = static_cast<std::uint32_t>(std::max(entries / most, 1.0));
  return slice;
}

// Posts a slice of the values in one table, and looks the values up in it.
class ProbingSweep final : public Sweep {
 public:
  ProbingSweep(const Scheme& scheme, Distance threshold, ValueSpan values, unsigned number, Slice slice,
               std::uint32_t share)
      : scheme_(scheme),
        threshold_(threshold),
        values_(values),
        number_(number),
        table_(scheme.tables()[number]) {
    table_.apply(entries_of(scheme, number, values, slice, {share, slice.shares}).run(), InsertMode::all_new);
  }

  void join(Stretch stretch, const HitSink& sink) const override {
    const ValueSpan queries = values_.subspan(stretch.begin, stretch.end - stretch.begin);
    const auto lookup =
        scheme_.prepare({queries, threshold_, values_.size(), stretch.begin, store_of(values_)});
    std::vector<Distance> limits(queries.size(), threshold_);
    std::vector<Hit> renumbered;
    const HitSink renumber = [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
      renumbered.assign(hits.begin(), hits.end());
      for (Hit& hit : renumbered) hit.query += stretch.begin;
      sink(renumbered, {});
    };
    search_table(*lookup, lookup->open(number_), table_, {}, limits, renumber, {});
  }

 private:
  const Scheme& scheme_;
  Distance threshold_;
  ValueSpan values_;
  unsigned number_;
  Table table_;
};

double share_before(std::size_t at, Stretch whole) {
  return static_cast<double>(at - whole.begin) / static_cast<double>(whole.end - whole.begin);
}

// Runs sweeps on all threads, in batches whose pairs fit in memory.
class Sweeper {
 public:
  Sweeper(const QueryContext& context, const JoinSink& sink) : context_(context), sink_(sink) {}

  void run(unsigned count, const SweepMaker& make, Stretch stretch, const Progress& progress) {
    for (unsigned first = 0; first < count; first += tables_at_once()) {
      context_.check();
      std::vector<std::unique_ptr<Sweep>> sweeps(std::min(tables_at_once(), count - first));
      parallel_for(sweeps.size(), [&](std::size_t i) { sweeps[i] = make(first + i); });
      for (unsigned i = 0; i < sweeps.size(); ++i) {
        for (std::size_t at = stretch.begin; at < stretch.end;) {
          at = advance(*sweeps[i], {at, stretch.end});
          progress((first + i + share_before(at, stretch)) / count);
        }
      }
    }
  }

 private:
  std::size_t advance(const Sweep& sweep, Stretch left) {
    context_.check();
    std::optional<HitPool> pool;
    const auto step = [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
      const HitSink keep = pool.emplace(most_hits).sink(0);
      for_each_slice(
          end - begin,
          [&](std::size_t from, std::size_t to) { sweep.join({begin + from, begin + to}, keep); },
          kSlicesForAThread);
      return PacedBatches::Done{end - begin, pool->size()};
    };
    const std::size_t next = pace_.advance(left.begin, left.end, step);
    for (const std::vector<Hit>& hits : pool->parts()) sink_(hits);
    return next;
  }

  const QueryContext& context_;
  const JoinSink& sink_;
  PacedBatches pace_{kFirstBatch, kMostHitsOfAJoin};
};

void join_in_order(const Scheme& scheme, const Settings& settings, ValueSpan values, Sweeper sweeper,
                   const Progress& progress) {
  const unsigned tables = scheme.tables().size();
  const Stretch all{0, values.size()};
  for (Slice slice; slice.end < values.size();) {
    slice = next_slice(scheme, settings, values, slice.end);
    const SweepMaker make = [&](unsigned part) {
      return std::make_unique<ProbingSweep>(scheme, settings.threshold, values, part % tables, slice,
                                            part / tables);
    };
    sweeper.run(tables * slice.shares, make, scheme.visitors(values, slice), [&](double of_slice) {
      progress(std::lerp(share_before(slice.begin, all), share_before(slice.end, all), of_slice));
    });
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

void self_join(const Settings& settings, ValueSpan values, const QueryContext& context,
               const JoinSink& sink) {
  const Progress progress = std::bind_front(&QueryContext::report, &context);
  if (values.size() < 2) return;
  const std::unique_ptr<Scheme> scheme = make_scheme(settings, plan_self_join(settings, values));
  if (const SweepMaker make = scheme->sweeps(values, settings.threshold))
    return Sweeper(context, sink).run(scheme->tables().size(), make, {0, values.size()}, progress);

  std::vector<std::string_view> ordered(values.begin(), values.end());
  const std::vector<std::uint32_t> positions = put_in_order(*scheme, ordered);
  std::vector<Hit> moved_back;
  const JoinSink move_back = [&](std::span<const Hit> hits) {
    moved_back.clear();
    for (const Hit& hit : hits)
      moved_back.push_back({positions[hit.ref], hit.distance, positions[hit.query]});
    sink(moved_back);
  };
  join_in_order(*scheme, settings, ordered, {context, positions.empty() ? sink : move_back}, progress);
}

void add_self_join(Settings settings, ValueSpan values, Ref first_ref, HitPool& pool) {
  settings.algorithm = kAutomatic;
  settings.reducers = 1;
  self_join(settings, values, {}, [&](std::span<const Hit> pairs) {
    std::vector<Hit> both_sides;
    both_sides.reserve(2 * pairs.size());
    for (const Hit& pair : pairs) {
      both_sides.push_back({first_ref + pair.ref, pair.distance, pair.query});
      both_sides.push_back({first_ref + pair.query, pair.distance, static_cast<std::uint32_t>(pair.ref)});
    }
    pool.add(std::move(both_sides));
  });
}

}  // namespace nearjoin::index
