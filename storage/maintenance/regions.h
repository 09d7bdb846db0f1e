#pragma once

#include <functional>

#include "base/query_context.h"
#include "index/graph/region.h"
#include "storage/state/version.h"

namespace nearjoin::storage {

// Reads a version's whole graph, a region at a time. Each record lies in one region, and regions grow breadth
// first, as large as the working memory allows; that covers what it takes to partition one.
void for_each_region(const Version& version, const QueryContext& context,
                     const std::function<void(const index::Region&)>& visit);

}  // namespace nearjoin::storage
