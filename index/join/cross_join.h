#pragma once

#include "base/query_context.h"
#include "formats/row/rows.h"
#include "index/model/answers.h"
#include "index/model/settings.h"

namespace nearjoin::index {

// Finds each pair of a row of `left` and a row of `right`, in the order of the right rows, then the left.
// Only `left` is held in memory, and no time goes on pairs within one side. Throws too_costly.
void cross_join(const Settings& settings, const formats::RowSet& left, const formats::RowSet& right,
                const PairSink& sink, const QueryContext& context = {});

}  // namespace nearjoin::index
