#pragma once

#include "base/query_context.h"
#include "index/join/one_shot.h"

namespace nearjoin::index {

// Keeps each row that matches no earlier kept row. Only kept rows are indexed, so a clique costs linear time.
void dedup_in_memory(const Settings& settings, const formats::RowSet& rows, const QueryContext& context,
                     const VerdictSink& sink);

}  // namespace nearjoin::index
