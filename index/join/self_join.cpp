#include "index/join/self_join.h"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <numeric>
#include <random>

#include "index/rows/rows.h"
#include "index/search/neighbours.h"

namespace nearjoin {
namespace {

// Steps grow until they take this long, so that an interrupt is still noticed soon.
constexpr std::size_t kFirstStep = 1024;
constexpr std::chrono::milliseconds kShortStep{100};

}  // namespace

Values sample_of(ValueSpan values) {
  const std::size_t count = std::min(values.size(), kSampleSize);
  std::minstd_rand random(count + 1);
  Values sample;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t begin = i * values.size() / count;
    sample.push_back(values[begin + random() % ((i + 1) * values.size() / count - begin)]);
  }
  return sample;
}

void self_join(const Settings& settings, ValueSpan values, const Interrupt& interrupt, const JoinSink& sink) {
  const auto scheme =
      make_scheme(settings, choose_plan(settings, {Use::one_shot, values.size(), sample_of(values)}));
  std::vector<Ref> positions(values.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::mutex sink_mutex;

  // Only one table exists at a time.
  const std::vector<TableShape> shapes = scheme->tables();
  for (unsigned number = 0; number < shapes.size(); ++number) {
    Table table(shapes[number]);
    {
      Entries entries(shapes[number].width);
      scheme->post(number, values, positions, entries);
      table.apply(entries.sorted().run(), Novelty::all_new);
    }
    const auto join_slice = [&](std::size_t first, std::size_t count) {
      const auto lookup =
          scheme->prepare({values.subspan(first, count), settings.threshold, values.size(), first});
      std::vector<Distance> limits(count, settings.threshold);
      std::vector<Hit> pairs;
      const HitSink report = [&](std::span<const Hit> hits, std::span<Distance> /*limits*/) {
        pairs.assign(hits.begin(), hits.end());
        for (Hit& pair : pairs) pair.query += first;
        const std::scoped_lock lock(sink_mutex);
        sink(pairs);
      };
      search_table(*lookup, lookup->open(number), table, {}, limits, report, {});
    };
    for (std::size_t begin = 0, step = kFirstStep; begin < values.size();) {
      interrupt();
      const auto started = std::chrono::steady_clock::now();
      const std::size_t count = std::min(step, values.size() - begin);
      for_each_slice(count, [&](std::size_t from, std::size_t to) { join_slice(begin + from, to - from); });
      begin += count;
      if (std::chrono::steady_clock::now() - started < kShortStep) step *= 2;
    }
  }
}

}  // namespace nearjoin
