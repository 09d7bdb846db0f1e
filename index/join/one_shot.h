#pragma once

#include <optional>

#include "base/query_context.h"
#include "formats/row/rows.h"
#include "index/graph/cohesion.h"
#include "index/model/answers.h"
#include "index/model/settings.h"
#include "index/schemes/scheme_factory.h"

namespace nearjoin::index {

// The kept row that a dropped row repeats: the nearest, then the oldest.
struct Duplicate {
  std::string_view of;
  Distance distance;
};

// Called for every row in order. The row is kept if `duplicate` is empty.
using VerdictSink = std::function<void(const formats::Rows& rows, std::size_t row,
                                       const std::optional<Duplicate>& duplicate)>;

// Tells from a row's id which side the row is on, such as its shop.
using SideOf = std::string_view (*)(std::string_view id);

struct CountedCost {
  Cost cost;
  std::uint64_t pairs = 0;
};

inline constexpr std::uint64_t kUnboundedMemory = std::uint64_t{1} << 56;

// Pairs wait to be sorted until there are so many between distinct values.
inline constexpr std::size_t kPairsSortedAtOnce = 1 << 20;

// The joins over rows that are not stored. Every row must have an id, and rows that share one stay separate.
// Each takes about `memory` bytes at most, besides what its longest row takes. What does not fit goes
// through temporary files, with the same answer. All throw too_costly, and what a TemporaryFile throws.
struct OneShot {
  Settings settings;
  std::uint64_t memory = kUnboundedMemory;
  QueryContext context;
  // If it is set, pairs() and cross() leave out the pairs within a side, and spend no time on those of
  // copies.
  SideOf side_of = nullptr;

  // In order of the newer row, then the older. Past kPairsSortedAtOnce they come in sorted stretches.
  void pairs(const formats::RowSet& rows, const PairSink& sink) const;

  // In order of their oldest rows. With cohesion, half the memory must hold the pairs of distinct values.
  void groups(const formats::RowSet& rows, const GroupSink& sink, Cohesion cohesion = {}) const;

  // Keeps each row that matches no earlier kept row. Only kept rows are indexed, so a clique costs linear
  // time.
  void dedup(const formats::RowSet& rows, const VerdictSink& sink) const;

  // Finds each pair of a row of `left` and a row of `right`, in the order of the right rows, then the left.
  // Only `left` is indexed, and no time goes on pairs within one side.
  void cross(const formats::RowSet& left, const formats::RowSet& right, const PairSink& sink) const;

  // Joins the rows' distinct values, and counts what that takes.
  CountedCost cost(const formats::RowSet& rows) const;
};

// About how much memory lets the work go at full speed: for pairs, groups or cost, and for dedup or cross.
std::uint64_t memory_to_join(const Settings& settings, const formats::RowSet& rows);
std::uint64_t memory_to_index(const Settings& settings, const formats::RowSet& rows);

}  // namespace nearjoin::index
