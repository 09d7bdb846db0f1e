#include "index/join/loaded_rows.h"

#include <algorithm>

#include "base/distinct.h"
#include "base/hashing.h"

namespace nearjoin::index {

LoadedRows::LoadedRows(const formats::RowSet& rows, const QueryContext& context) {
  constexpr std::size_t kBatchRows = 1 << 11;  // so that they are numbered while in cache
  Distinct distinct(rows.count);
  value_of.reserve(rows.count);
  rows.read(kBatchRows, [&](const formats::Rows& batch) {
    context.check();
    const Values& kept = batches_.emplace_back(batch.values);
    std::vector<std::string_view> filled;
    filled.reserve(batch.size());
    for (std::size_t row = 0; row < batch.size(); ++row) {
      if (kept[row].empty()) continue;
      ids.push_back(batch.ids[row]);
      filled.push_back(kept[row]);
    }
    std::ranges::copy(distinct.number_all(filled, hash_each(filled)), std::back_inserter(value_of));
  });
  values = distinct.strings();
}

}  // namespace nearjoin::index
