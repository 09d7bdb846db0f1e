#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "index/join/one_shot.h"

namespace nearjoin::index {

// All the rows of a one-shot join, but for those with an empty value, which match nothing.
class LoadedRows {
 public:
  // Returns null if they would take more than `memory`.
  static std::unique_ptr<const LoadedRows> within(std::uint64_t memory, const OneShot& join,
                                                  const formats::RowSet& rows);
  // About how much memory rows take, with the arrays that a join keeps for them.
  static std::uint64_t memory_for(const Settings& settings, std::uint64_t count, std::uint64_t bytes);

  Strings ids;
  std::vector<std::uint32_t> value_of;   // for each row, its place in `values`
  std::vector<std::string_view> values;  // distinct, oldest first
  std::uint64_t memory = 0;              // that they take, in the sense of memory_for

 private:
  std::deque<Values> batches_;  // in which the values lie
};

// The part of a self-join's memory that its rows may take.
constexpr std::uint64_t memory_for_rows(std::uint64_t memory) { return memory / 4 * 3; }

}  // namespace nearjoin::index
