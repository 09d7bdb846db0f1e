#pragma once

#include <optional>

#include "storage/memory/budget.h"

namespace nearjoin::storage {

// A key range splits in two once it is larger than this.
inline constexpr std::size_t kLargestRangeBytes = 96 << 10;

// Moves deltas into their primaries and replicas, from the range `first` on, until it has handled
// `most_bytes`. Returns the next range that has a delta, if there is one.
std::optional<std::size_t> flush_ranges(index::Table& table, std::size_t first, std::size_t most_bytes,
                                        Budget& budget, Batch& batch);

}  // namespace nearjoin::storage
