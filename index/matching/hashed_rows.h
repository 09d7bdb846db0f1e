#pragma once

#include <functional>
#include <vector>

#include "index/matching/sheet.h"

namespace nearjoin::index::matching {

struct HashedRow {
  std::uint64_t hash;  // whose top bit tells the table
  std::uint32_t row;

  auto operator<=>(const HashedRow&) const = default;
};

// Gives the sheet's rows by table and then by hash, so that copies follow each other, and the order owes
// nothing to that of the input. It calls `hash_of` on several threads.
std::vector<HashedRow> rows_by_hash(const Sheet& sheet,
                                    const std::function<std::uint64_t(std::size_t row)>& hash_of);

}  // namespace nearjoin::index::matching
