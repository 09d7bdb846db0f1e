#pragma once

#include "base/spill.h"
#include "index/join/memory_shares.h"
#include "index/join/one_shot.h"

namespace nearjoin::index {

// What LoadedRows are in memory, in temporary files. A distinct value goes by the first row that has it.
class SpilledRows {
 public:
  using Row = std::uint64_t;
  static constexpr Row kNoRow = UINT64_MAX;

  // Distinct values, which last until the next batch is read.
  struct Batch {
    std::vector<std::string_view> values;
    std::vector<Row> rows;
    Row end = 0;  // where the next batch begins
  };

  // The set must outlive this.
  SpilledRows(const OneShot& join, const formats::RowSet& rows);

  const formats::RowSet& set() const { return set_; }
  Row size() const { return ids_.size(); }
  std::uint64_t distinct_values() const { return distinct_values_; }

  // It lasts until the next is read.
  std::string_view id(Row row) { return ids_[row]; }
  // These give the first and the next row that has the same value.
  Row first_copy(Row row) { return row - copies_[row].since_first; }
  Row next_copy(Row row) {
    const std::uint64_t gap = copies_[row].until_next;
    return gap == 0 ? kNoRow : row + gap;
  }

  // Gives the values that are new in some rows from `begin` on, which may be none.
  Batch read(Row begin);

 private:
  struct Copies {
    std::uint64_t since_first;
    std::uint64_t until_next;
  };

  const formats::RowSet& set_;
  MemoryShares shares_;
  SpilledStrings ids_{shares_.cache};
  SpilledStrings values_{std::min<std::uint64_t>(shares_.cache, 1 << 20)};  // which are read in order
  SpilledArray<Copies> copies_{shares_.cache};
  std::uint64_t distinct_values_ = 0;
};

}  // namespace nearjoin::index
