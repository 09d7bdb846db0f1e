#pragma once

#include "base/query_context.h"
#include "formats/row/rows.h"
#include "index/model/settings.h"
#include "index/schemes/cost.h"

namespace nearjoin::index {

struct CountedCost {
  Cost cost;
  std::uint64_t pairs = 0;
};

// Joins the rows' distinct values in memory, and counts what that takes.
CountedCost count_cost(const Settings& settings, const formats::RowSet& rows, const QueryContext& context);

}  // namespace nearjoin::index
