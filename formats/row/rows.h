#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/strings.h"

namespace nearjoin::formats {

// A batch of parsed rows, by column. Every column has an element for every row.
struct Rows {
  std::vector<std::uint64_t> lines;
  Strings ids;  // empty if the row has none
  Values values;
  Strings originals;  // the value as sent, in JSON; empty if `values` says it all, as for a hash
  Strings metas;      // a JSON object; empty if none was sent
  Strings sources;    // the row's own text; empty unless the reader was asked to keep it

  std::size_t size() const { return lines.size(); }
};

// Rows that were checked and can be read any number of times.
struct RowSet {
  // Hands all rows to the visitor in order, in batches of at most `batch_rows`, and fewer if they are large.
  std::function<void(std::size_t batch_rows, const std::function<void(const Rows&)>&)> read;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;  // of ids and values together
  Values sample;            // up to kSampleSize non-empty values, fewer if large, drawn evenly from all rows
};

inline constexpr std::size_t kSampleSize = 2048;
inline constexpr std::size_t kSampleBytes = std::size_t{4} << 20;

}  // namespace nearjoin::formats
