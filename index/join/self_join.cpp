// The one-shot self-join. It goes through a scheme's tables a few at a time, so that only those are in
// memory.
//
// A scheme may offer a Sweep, which joins one table with itself directly. Otherwise the values are sorted by
// rank, which is mostly their size, and taken in slices: a slice is posted in a table, and then looked up by
// just those values that can match one in it. For its smallest values a scheme may do that in a way of its
// own. Either way the work goes in batches that shrink when they find more pairs than fit in memory.

#include "index/join/self_join.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "base/cancellation.h"
#include "base/lists_by_key.h"
#include "base/parallel.h"
#include "formats/batch_sizes.h"
#include "index/join/memory_shares.h"

namespace nearjoin::index {
namespace {

using Progress = std::function<void(double done)>;

constexpr std::size_t kFirstBatch = 16;
constexpr unsigned kSlicesForAThread = 8;

// Hits may take a quarter of the memory, and tables the rest.
constexpr std::uint64_t kPooledHitBytes = 32;
std::size_t most_hits_in(std::uint64_t memory) {
  return std::clamp<std::uint64_t>(memory / 4 / kPooledHitBytes, 1, kMostHitsOfAJoin);
}

// Drawn at random, but the same each time: one value from each of some even stretches.
Values sample_of(const ValueBatches& values) {
  std::uint64_t bytes = 0;
  values.read([&](ValueSpan batch) {
    for (const std::string_view value : batch) bytes += value.size();
  });
  const std::uint64_t fitting = formats::sample_bytes(bytes) / (bytes / (values.count + 1) + 1) + 1;
  const std::uint64_t count = std::min({values.count, formats::kSampleSize, fitting});
  std::minstd_rand random(count + 1);
  std::vector<std::uint64_t> positions;
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::uint64_t begin = i * values.count / count;
    positions.push_back(begin + random() % ((i + 1) * values.count / count - begin));
  }
  Values sample;
  std::uint64_t first = 0;  // of the batch
  values.read([&](ValueSpan batch) {
    while (sample.size() < count && sample.bytes() < formats::kSampleBytes &&
           positions[sample.size()] < first + batch.size()) {
      sample.push_back(batch[positions[sample.size()] - first]);
    }
    first += batch.size();
  });
  return sample;
}

// Values whose entries are held at once: all of them, or else those under one share of the keys.
struct Slice : Stretch {
  std::uint32_t shares = 1;
};

// Cuts values that are in order of rank into slices.
class Slicer {
 public:
  Slicer(const Scheme& scheme, const Settings& settings, ValueSpan values, std::uint64_t memory)
      : scheme_(scheme), values_(values), has_codes_(settings.metric->has_codes()) {
    const std::vector<TableShape> shapes = scheme.tables();
    const std::uint64_t bytes = std::min<std::uint64_t>(shapes.size(), tables_at_once()) *
                                sorting_bytes(std::ranges::max(shapes, {}, &TableShape::width));
    fitting_entries_ = static_cast<double>(std::max<std::uint64_t>(memory / bytes, 1));
    most_entries_ =
        std::min({fitting_entries_, entries_in_a_slice(static_cast<double>(values.size())), kMostEntries});
    std::uint64_t all = 0;
    for (const std::string_view value : values) all += long_bytes(value);
    most_long_bytes_ = std::max(all / kSlicesOfLongValues, kLeastLongBytes);
    const std::uint64_t entries = (std::max(all, kPlentyOfLongBytes) - kPlentyOfLongBytes) / 4 / bytes;
    few_entries_ = static_cast<double>(entries);
    const auto is_swept = [&](std::string_view value) {
      return scheme.rank_of(value) < scheme.swept_ranks();
    };
    swept_ = std::ranges::partition_point(values, is_swept) - values.begin();
  }

  bool is_swept(Slice slice) const { return slice.begin < swept_; }

  // A lookup of codes remembers no pairs, so a code that has too many entries by itself can be taken in
  // shares.
  Slice from(std::size_t begin) const {
    Slice slice{{begin, begin}};
    double entries = 0;
    for (std::uint64_t bytes = 0; slice.end < (is_swept(slice) ? swept_ : values_.size()); ++slice.end) {
      if (bytes >= most_long_bytes_ && entries >= few_entries_) break;
      const double more = scheme_.count_entries(values_[slice.end]);
      if (slice.end > begin && entries + more > most_entries_) break;
      entries += more;
      bytes += long_bytes(values_[slice.end]);
    }
    if (has_codes_ && entries > most_entries_) {
      slice.shares = static_cast<std::uint32_t>(
          std::max(entries / most_entries_, std::ceil(entries * tables_at_once() / fitting_entries_)));
    }
    return slice;
  }

 private:
  static constexpr double kMostEntries = 1 << 30;  // since tables count them in 32 bits

  // However much memory there is, the tables of long values stay small beside them. Each slice costs some
  // more probes, so plenty of values get a table of up to a quarter of their size, and fewer are cut only a
  // few times.
  static constexpr std::uint64_t kPlentyOfLongBytes = 32 << 20;
  static constexpr std::uint64_t kSlicesOfLongValues = 6;
  static constexpr std::uint64_t kLeastLongBytes = 4 << 20;
  static std::uint64_t long_bytes(std::string_view value) {
    return value.size() < kLongValueBytes ? 0 : value.size();
  }

  const Scheme& scheme_;
  ValueSpan values_;
  bool has_codes_;
  std::size_t swept_ = 0;       // so many values at the start go to the scheme's own sweeps
  double fitting_entries_ = 0;  // in one table
  double most_entries_ = 0;
  std::uint64_t most_long_bytes_ = 0;
  double few_entries_ = 0;  // that may lie past those bytes
};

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
  Sweeper(const QueryContext& context, const JoinSink& sink, std::uint64_t memory)
      : context_(context), sink_(sink), pace_(kFirstBatch, most_hits_in(memory)) {}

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
  PacedBatches pace_;
};

// Sorts the values by rank. Returns where each one was, or nothing if none moved.
std::vector<std::uint32_t> put_in_order(const Scheme& scheme, std::vector<std::string_view>& values) {
  std::vector<std::uint32_t> ranks(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % 1024 == 0) stop_if_cancelled();
    ranks[i] = scheme.rank_of(values[i]);
  }
  if (std::ranges::is_sorted(ranks)) return {};
  const ListsByKey by_rank(ranks, std::ranges::max(ranks) + 1);
  std::vector<std::uint32_t> positions(by_rank.all().begin(), by_rank.all().end());
  const std::vector<std::string_view> before = values;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = before[positions[i]];
  return positions;
}

void join_in_order(const Scheme& scheme, const Settings& settings, ValueSpan values, Sweeper sweeper,
                   std::uint64_t memory, const Progress& progress) {
  const Slicer slicer(scheme, settings, values, memory / 4 * 3);
  const unsigned tables = scheme.tables().size();
  const Stretch all{0, values.size()};
  for (Slice slice; slice.end < values.size();) {
    slice = slicer.from(slice.end);
    const SweepMaker make = [&](unsigned part) -> std::unique_ptr<Sweep> {
      if (slicer.is_swept(slice)) return scheme.sweep_of(values, slice);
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

std::uint64_t memory_to_self_join(const Settings& settings, std::uint64_t values, std::uint64_t bytes) {
  constexpr std::uint64_t kMostEntriesForAByte = 8;
  // Codes are swept, unless a forced algorithm gives each any number of entries.
  const std::uint64_t most_entries = !settings.metric->has_codes()      ? kMostEntriesForAByte * bytes
                                     : settings.algorithm == kAutomatic ? 0
                                                                        : UINT64_MAX;
  const auto slice = static_cast<std::uint64_t>(entries_in_a_slice(static_cast<double>(values)));
  const std::uint64_t hits = std::min(values * values, kMostHitsOfAJoin / 8);
  return std::max(std::min(slice, most_entries) * sorting_bytes({.width = 2}) / 3, hits * kPooledHitBytes) *
         4;
}

ValueBatches batches_of(ValueSpan values) {
  return {values.size(), [values](const std::function<void(ValueSpan)>& visit) {
            constexpr std::size_t kBatch = 1 << 12;
            for (std::size_t at = 0; at < values.size(); at += kBatch) {
              stop_if_cancelled();
              visit(values.subspan(at, std::min(kBatch, values.size() - at)));
            }
          }};
}

Plan plan_self_join(const Settings& settings, const ValueBatches& values) {
  const Values sample = sample_of(values);
  const Workload workload{Use::one_shot, values.count, sample};
  refuse_if_hopeless(settings, workload);
  return choose_plan(settings, workload);
}

void self_join(const Settings& settings, ValueSpan values, const QueryContext& context, const JoinSink& sink,
               std::uint64_t memory) {
  const Progress progress = std::bind_front(&QueryContext::report, &context);
  if (values.size() < 2) return;
  const std::unique_ptr<Scheme> scheme = make_scheme(settings, plan_self_join(settings, batches_of(values)));
  if (const SweepMaker make = scheme->sweeps(values, settings.threshold))
    return Sweeper(context, sink, memory).run(scheme->tables().size(), make, {0, values.size()}, progress);

  std::vector<std::string_view> ordered(values.begin(), values.end());
  const std::vector<std::uint32_t> positions = put_in_order(*scheme, ordered);
  std::vector<Hit> moved_back;
  const JoinSink move_back = [&](std::span<const Hit> hits) {
    moved_back.clear();
    for (const Hit& hit : hits)
      moved_back.push_back({positions[hit.ref], hit.distance, positions[hit.query]});
    sink(moved_back);
  };
  join_in_order(*scheme, settings, ordered, {context, positions.empty() ? sink : move_back, memory}, memory,
                progress);
}

void add_self_join(Settings settings, ValueSpan values, Ref first_ref, HitPool& pool, std::uint64_t memory) {
  settings.algorithm = kAutomatic;
  settings.reducers = 1;
  const JoinSink add = [&](std::span<const Hit> pairs) {
    std::vector<Hit> both_sides;
    both_sides.reserve(2 * pairs.size());
    for (const Hit& pair : pairs) {
      both_sides.push_back({first_ref + pair.ref, pair.distance, pair.query});
      both_sides.push_back({first_ref + pair.query, pair.distance, static_cast<std::uint32_t>(pair.ref)});
    }
    pool.add(std::move(both_sides));
  };
  self_join(settings, values, {}, add, memory);
}

}  // namespace nearjoin::index
