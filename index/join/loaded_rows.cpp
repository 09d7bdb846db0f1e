#include "index/join/loaded_rows.h"

#include "index/search/distinct.h"

namespace nearjoin {

LoadedRows::LoadedRows(const RowSet& rows, const Interrupt& interrupt) {
  constexpr std::size_t kBatchRows = 1 << 14;
  rows.read(kBatchRows, [&](const Rows& batch) {
    interrupt();
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (batch.values[row].empty()) continue;
      ids.push_back(batch.ids[row]);
      all_values_.push_back(batch.values[row]);
    }
  });
  Distinct distinct(all_values_.size());
  value_of.resize(all_values_.size());
  for (std::size_t row = 0; row < all_values_.size(); ++row)
    value_of[row] = distinct.number(all_values_[row]);
  values = distinct.strings();
}

}  // namespace nearjoin
