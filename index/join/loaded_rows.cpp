#include "index/join/loaded_rows.h"

#include "index/search/distinct.h"

namespace nearjoin {

LoadedRows::LoadedRows(const RowSet& rows, const Interrupt& interrupt) {
  constexpr std::size_t kBatchRows = 1 << 11;  // so that they are numbered while in cache
  constexpr std::size_t kAhead = 12;
  Distinct distinct(rows.count);
  value_of.reserve(rows.count);
  rows.read(kBatchRows, [&](const Rows& batch) {
    interrupt();
    const Values& kept = batches_.emplace_back(batch.values);
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (row + kAhead < batch.size()) distinct.prefetch(kept[row + kAhead]);
      if (kept[row].empty()) continue;
      ids.push_back(batch.ids[row]);
      value_of.push_back(distinct.number(kept[row]));
    }
  });
  values = distinct.strings();
}

}  // namespace nearjoin
