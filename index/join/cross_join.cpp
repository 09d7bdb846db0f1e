#include <algorithm>

#include "base/distinct.h"
#include "base/lists_by_key.h"
#include "index/join/loaded_rows.h"
#include "index/join/one_shot.h"
#include "index/schemes/planner.h"
#include "index/search/hit_pool.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kBatchRows = 1 << 17;
constexpr std::size_t kFirstBatch = 16;

// A value's ref is its position.
Index index_of(const Settings& settings, ValueSpan values, const Values& sample) {
  const Workload workload{Use::stored, values.size(), sample};
  refuse_if_hopeless(settings, workload);
  Index index = Index::of(make_scheme(settings, choose_plan(settings, workload)));
  for (std::size_t at = 0; at < values.size();) {
    const std::size_t end =
        at + index.batch_limit(values.size() - at, [&](std::size_t i) { return values[at + i]; });
    Postings added;
    for (; at < end; ++at) added.add(values[at], at);
    index.apply({}, added, InsertMode::all_new);
  }
  return index;
}

class IndexedRows {
 public:
  IndexedRows(const Settings& settings, const formats::RowSet& rows)
      : threshold_(settings.threshold),
        loaded_(rows, {}),
        rows_with_(loaded_.value_of, loaded_.values.size()),
        index_(index_of(settings, loaded_.values, rows.sample)) {}

  // Reports the pairs that a stretch of other rows makes with these. Returns how many hits that took.
  std::size_t pair_with(const formats::Rows& rows, std::size_t begin, std::size_t end, std::size_t most_hits,
                        const PairSink& sink) const {
    Distinct values(end - begin);
    std::vector<std::pair<std::size_t, std::uint32_t>> asking;  // a row and its value
    for (std::size_t row = begin; row < end; ++row) {
      if (!rows.values[row].empty()) asking.emplace_back(row, values.number(rows.values[row]));
    }
    HitPool pool(most_hits);
    pool.add_search(index_,
                    {values.strings(), threshold_, loaded_.values.size(), {}, store_of(loaded_.values)}, {});
    HitLists hits = pool.lists(values.size());

    std::vector<std::pair<std::uint32_t, Distance>> partners;
    for (const auto& [row, value] : asking) {
      partners.clear();
      for (const Hit& hit : hits.of(value)) {
        for (const std::uint32_t partner : rows_with_.of(hit.ref))
          partners.emplace_back(partner, hit.distance);
      }
      std::ranges::sort(partners);
      for (const auto& [partner, distance] : partners) sink(loaded_.ids[partner], rows.ids[row], distance);
    }
    return pool.size();
  }

 private:
  Distance threshold_;
  LoadedRows loaded_;
  ListsByKey rows_with_;
  Index index_;
};

}  // namespace

void cross_join(const Settings& settings, const formats::RowSet& left, const formats::RowSet& right,
                const PairSink& sink, const QueryContext& context) {
  const IndexedRows indexed(settings, left);
  PacedBatches batches(kFirstBatch, kMostHitsOfAJoin);
  double done = 0;
  right.read(kBatchRows, [&](const formats::Rows& batch) {
    batches.run(batch.size(), [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
      const std::size_t hits = indexed.pair_with(batch, begin, end, most_hits, sink);
      done += static_cast<double>(end - begin);
      context.check();
      context.report(done / static_cast<double>(right.count));
      return PacedBatches::Done{end - begin, hits};
    });
  });
}

}  // namespace nearjoin::index
