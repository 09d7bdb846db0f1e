#include "index/join/self_join.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <random>

#include "index/rows/rows.h"
#include "index/search/neighbours.h"

namespace nearjoin {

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
  const auto scheme = make_scheme(settings, choose_plan(settings, {Use::one_shot, values.size(), sample_of(values)}));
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
      const auto lookup = scheme->prepare({values.subspan(first, count), settings.threshold, values.size(), first});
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
    PacedBatches(1024, 1 << 20).run(values.size(), [&](std::size_t begin, std::size_t end, std::size_t /*most_hits*/) {
      interrupt();
      for_each_slice(end - begin, [&](std::size_t from, std::size_t to) { join_slice(begin + from, to - from); });
      return PacedBatches::Done{end - begin, 0};
    });
  }
}

}  // namespace nearjoin
