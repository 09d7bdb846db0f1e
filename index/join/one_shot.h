#pragma once

#include <memory>
#include <optional>

#include "base/query_context.h"
#include "formats/row/rows.h"
#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin::index {

// The kept row that a dropped row repeats: the nearest, then the oldest.
struct Duplicate {
  std::string_view of;
  Distance distance;
};

// Called for every row in order. The row is kept if `duplicate` is empty.
using VerdictSink = std::function<void(const formats::Rows& rows, std::size_t row,
                                       const std::optional<Duplicate>& duplicate)>;

// A join over rows that are not stored. Every row must have an id, and rows that share one stay separate.
// Call one method, once. The RowSet must outlive the join.
class OneShot {
 public:
  virtual ~OneShot() = default;

  virtual void pairs(const PairSink& sink) = 0;
  virtual void groups(const GroupSink& sink) = 0;
  virtual void dedup(const VerdictSink& sink) = 0;
};

std::unique_ptr<OneShot> join_in_memory(const Settings& settings, const formats::RowSet& rows,
                                        QueryContext context);

// About how many bytes join_in_memory takes: for pairs or groups, and for dedup.
std::uint64_t memory_to_join(const Settings& settings, const formats::RowSet& rows);
std::uint64_t memory_to_dedup(const Settings& settings, const formats::RowSet& rows);

}  // namespace nearjoin::index
