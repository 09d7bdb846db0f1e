#pragma once

#include "base/spill.h"
#include "index/join/memory_shares.h"

namespace nearjoin::index {

// Whole rows that wait in temporary files, and are read back in batches of at least one.
class Backlog {
 public:
  explicit Backlog(const MemoryShares& shares)
      : shares_(shares), values_(buffer_bytes(shares)), others_(buffer_bytes(shares)) {}

  void add(const formats::Rows& rows, std::size_t row);
  std::uint64_t size() const { return values_.size(); }

  formats::Rows rows_from(std::uint64_t first);
  // They last until the next read.
  ValueSpan values_from(std::uint64_t first) {
    return values_.read(first, shares_.batch_rows, shares_.batch_bytes);
  }

 private:
  static std::uint64_t buffer_bytes(const MemoryShares& shares) {
    return std::min<std::uint64_t>(shares.cache, 1 << 20);
  }

  MemoryShares shares_;
  SpilledStrings values_;
  SpilledStrings others_;  // the other columns of each row
};

}  // namespace nearjoin::index
