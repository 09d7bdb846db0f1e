#include "index/join/self_join.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "index/rows/rows.h"
#include "index/search/neighbours.h"

namespace nearjoin {
namespace {

constexpr std::size_t kFirstBatch = 16;
constexpr std::size_t kMostHits = 1 << 19;
constexpr double kEntriesInAShare = 1 << 20;
constexpr std::size_t kSampleBytes = 4 << 20;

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

}  // namespace

Plan plan_self_join(const Settings& settings, ValueSpan values) {
  const Values sample = sample_of(values);
  const Workload workload{Use::one_shot, values.size(), sample};
  refuse_if_hopeless(settings, workload);
  return choose_plan(settings, workload);
}

void for_each_share(const Scheme& scheme, ValueSpan values, const Interrupt& interrupt,
                    const std::function<void(unsigned, KeyShare, const Table&)>& visit) {
  std::vector<Ref> positions(values.size());
  std::iota(positions.begin(), positions.end(), 0);
  const auto count = static_cast<double>(values.size());
  const auto shares = static_cast<std::uint32_t>(
      std::ceil(count * scheme.entries_per_table() / std::max(4 * count, kEntriesInAShare)));
  const std::vector<TableShape> shapes = scheme.tables();
  for (unsigned number = 0; number < shapes.size(); ++number) {
    for (KeyShare share{0, shares}; share.number < shares; ++share.number) {
      interrupt();
      Table table(shapes[number]);
      {
        Entries entries(shapes[number].width, share);
        scheme.post(number, values, positions, entries);
        table.apply(entries.sorted().run(), Novelty::all_new);
      }
      visit(number, share, table);
    }
  }
}

void self_join(const Settings& settings, ValueSpan values, const Interrupt& interrupt, const JoinSink& sink) {
  if (values.size() < 2) return;
  std::unique_ptr<Scheme> scheme = make_scheme(settings, plan_self_join(settings, values));
  Values recoded;
  std::vector<std::string_view> recoded_views;
  if (auto for_recoded = scheme->recode(values, recoded)) {
    scheme = std::move(for_recoded);
    recoded_views = recoded.views();
    values = recoded_views;
  }
  PacedBatches pace(kFirstBatch, kMostHits);
  for_each_share(*scheme, values, interrupt, [&](unsigned number, KeyShare /*share*/, const Table& table) {
    for (std::size_t at = 0; at < values.size();) {
      interrupt();
      std::optional<HitPool> pool;
      at = pace.advance(at, values.size(), [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
        pool.emplace(most_hits);
        for_each_slice(end - begin, [&](std::size_t from, std::size_t to) {
          const std::size_t first = begin + from;
          const auto lookup =
              scheme->prepare({values.subspan(first, to - from), settings.threshold, values.size(), first});
          std::vector<Distance> limits(to - from, settings.threshold);
          search_table(*lookup, lookup->open(number), table, {}, limits, pool->sink(first), {});
        });
        return PacedBatches::Done{end - begin, pool->size()};
      });
      for (const std::vector<Hit>& part : pool->parts()) sink(part);
    }
  });
}

}  // namespace nearjoin
