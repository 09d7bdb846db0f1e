#pragma once

#include <memory>
#include <optional>

#include "base/query_context.h"
#include "formats/row/rows.h"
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

// Keeps each row that matches no earlier kept row. Only kept rows are indexed, so a clique costs linear time.
void dedup_in_memory(const Settings& settings, const formats::RowSet& rows, const QueryContext& context,
                     const VerdictSink& sink);

// Finds each pair of a row of `left` and a row of `right`, in the order of the right rows, then the left.
// Only `left` is held in memory, and no time goes on pairs within one side. Throws too_costly.
void cross_join(const Settings& settings, const formats::RowSet& left, const formats::RowSet& right,
                const PairSink& sink, const QueryContext& context = {});

struct CountedCost {
  Cost cost;
  std::uint64_t pairs = 0;
};

// Joins the rows' distinct values in memory, and counts what that takes.
CountedCost count_cost(const Settings& settings, const formats::RowSet& rows, const QueryContext& context);

}  // namespace nearjoin::index
