#include "index/matching/hashed_rows.h"

#include <boost/sort/spreadsort/integer_sort.hpp>

#include "base/cancellation.h"
#include "base/parallel.h"

namespace nearjoin::index::matching {

std::vector<HashedRow> rows_by_hash(const Sheet& sheet,
                                    const std::function<std::uint64_t(std::size_t row)>& hash_of) {
  std::vector<HashedRow> rows(sheet.size());
  for_each_slice(rows.size(), [&](std::size_t begin, std::size_t end) {
    for (auto row = static_cast<std::uint32_t>(begin); row < end; ++row) {
      if (row % 1024 == 0) stop_if_cancelled();
      rows[row] = {hash_of(row) >> 1 | std::uint64_t{!sheet.is_in_first(row)} << 63, row};
    }
  });
  boost::sort::spreadsort::integer_sort(
      rows.begin(), rows.end(), [](const HashedRow& row, unsigned shift) { return row.hash >> shift; },
      std::less());
  return rows;
}

}  // namespace nearjoin::index::matching
