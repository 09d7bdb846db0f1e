#pragma once

#include "index/schemes/jaccard/token_order.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index::jaccard {

// Joins sets, which are in order of size, with the earlier ones among those that are `posted`.
std::unique_ptr<Sweep> sweep_by_prefixes(const TokenOrder& order, Distance threshold, ValueSpan sets,
                                         Stretch posted);

}  // namespace nearjoin::index::jaccard
