#include <algorithm>

#include "base/cancellation.h"
#include "base/distinct.h"
#include "index/join/block_index.h"
#include "index/join/copy_lists.h"
#include "index/join/spilled_join.h"
#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

constexpr std::size_t kFirstBatch = 16;

class IndexedRows {
 public:
  IndexedRows(const LoadedRows& loaded, SideOf side_of, BlockIndex& index)
      : loaded_(loaded), rows_with_(loaded, side_of), index_(index) {}

  // Reports the pairs that a stretch of other rows makes with these. Returns how many hits that took.
  std::size_t pair_with(const formats::Rows& rows, std::size_t begin, std::size_t end, std::size_t most_hits,
                        const PairSink& sink) const {
    Distinct values(end - begin);
    std::vector<std::pair<std::size_t, std::uint32_t>> asking;  // a row and its value
    for (std::size_t row = begin; row < end; ++row) {
      if (!rows.values[row].empty()) asking.emplace_back(row, values.number(rows.values[row]));
    }
    HitPool pool(most_hits);
    index_.search(values.strings(), pool);
    HitLists hits = pool.lists(values.size());

    std::vector<std::pair<std::uint32_t, Distance>> partners;
    for (const auto& [row, value] : asking) {
      stop_if_cancelled();
      partners.clear();
      for (const Hit& hit : hits.of(value)) {
        rows_with_.for_each_partner(hit.ref, rows.ids[row], UINT32_MAX, [&](std::uint32_t partner) {
          partners.emplace_back(partner, hit.distance);
        });
      }
      std::ranges::sort(partners);
      for (const auto& [partner, distance] : partners) sink(loaded_.ids[partner], rows.ids[row], distance);
    }
    return pool.size();
  }

 private:
  const LoadedRows& loaded_;
  CopyLists rows_with_;
  BlockIndex& index_;
};

// Returns false, with nothing reported, unless the left rows and their index fit.
bool cross_in_memory(OneShot join, const formats::RowSet& left, const formats::RowSet& right,
                     const PairSink& sink) {
  const auto loaded = LoadedRows::within(join.memory / 2, join, left);
  if (!loaded) return false;
  join.memory -= loaded->memory;
  refuse_if_hopeless(join.settings, {Use::stored, loaded->values.size(), left.sample});
  BlockIndex index(join, left, loaded->values.size(), /*borrowed=*/true);
  if (index.fill(loaded->values) < loaded->values.size()) return false;

  const IndexedRows indexed(*loaded, join.side_of, index);
  const MemoryShares shares(join.memory, right);
  PacedBatches batches(kFirstBatch, shares.hits);
  double done = 0;
  right.read(shares.batch_rows, [&](const formats::Rows& batch) {
    batches.run(batch.size(), [&](std::size_t begin, std::size_t end, std::size_t most_hits) {
      const std::size_t hits = indexed.pair_with(batch, begin, end, most_hits, sink);
      done += static_cast<double>(end - begin);
      join.context.check();
      join.context.report(done / static_cast<double>(right.count));
      return PacedBatches::Done{end - begin, hits};
    });
  });
  return true;
}

}  // namespace

void OneShot::cross(const formats::RowSet& left, const formats::RowSet& right, const PairSink& sink) const {
  if (!cross_in_memory(*this, left, right, sink)) spilled::cross(*this, left, right, sink);
}

}  // namespace nearjoin::index
