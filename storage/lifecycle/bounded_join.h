#pragma once

#include <functional>
#include <memory>

#include "base/query_context.h"
#include "index/join/one_shot.h"
#include "storage/lifecycle/collection_core.h"

namespace nearjoin::storage {

// Makes an empty collection, planned for the rows, that is not durable and goes when its last owner does.
using MakeScratch =
    std::function<std::shared_ptr<CollectionCore>(const index::Settings&, const formats::RowSet&)>;

// Makes a one-shot join that stays within the budget. If the rows do not fit in working memory they go into a
// scratch collection, whose key ranges spill to disk like any other's.
std::unique_ptr<index::OneShot> bounded_join(Budget& budget, MakeScratch make_scratch,
                                             const index::Settings& settings, const formats::RowSet& rows,
                                             QueryContext context);

}  // namespace nearjoin::storage
