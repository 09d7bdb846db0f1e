#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/batch_sizes.h"
#include "formats/row/rows.h"
#include "index/search/hit_pool.h"

namespace nearjoin::index {

// Values of this size, such as documents, dwarf what else a join holds for a row.
inline constexpr std::uint64_t kLongValueBytes = 2048;

inline bool has_long_values(const formats::RowSet& rows) { return rows.bytes > rows.count * kLongValueBytes; }

// The bytes that an entry takes while a table is made of it.
constexpr std::uint64_t sorting_bytes(TableShape shape) { return 24 * shape.width + 37; }

// How a join that searches an index, a batch of rows at a time, shares out its memory.
struct MemoryShares {
  static constexpr std::uint64_t kBatchRowBytes = 700;  // with what searching for the row takes
  static constexpr std::uint64_t kMostBatchRows = 1 << 17;

  MemoryShares(std::uint64_t memory, const formats::RowSet& rows)
      : index(memory / 2),
        sorting(memory / 8),
        results(memory / 8),
        cache(memory / 64),
        hits(std::clamp<std::uint64_t>(memory / 16 / kHitBytes, 1, kMostHitsOfAJoin)),
        batch_rows(std::clamp<std::uint64_t>(memory / 8 / kBatchRowBytes, 1, kMostBatchRows)) {
    // A batch of long values is a small part of all, however much memory there is.
    if (has_long_values(rows))
      batch_rows = std::min(batch_rows,
                            std::max<std::uint64_t>(rows.bytes / 16, 1 << 20) / formats::kBatchBytesForARow);
    batch_bytes = batch_rows * formats::kBatchBytesForARow;
  }

  // These are in bytes.
  std::uint64_t index;    // with its values
  std::uint64_t sorting;  // for a batch's entries
  std::uint64_t results;  // that wait for their turn
  std::uint64_t cache;    // for each of a few files

  // What one batch may hold.
  std::size_t hits;
  std::size_t batch_rows;
  std::size_t batch_bytes = 0;
};

}  // namespace nearjoin::index
