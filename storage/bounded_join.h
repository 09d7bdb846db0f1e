#pragma once

#include <functional>
#include <memory>

#include "base/query_context.h"
#include "index/join/one_shot.h"
#include "storage/budget.h"
#include "storage/collection.h"

namespace nearjoin::storage {

// Makes an empty collection, planned for the rows, that is not durable and goes when its last owner does.
using MakeScratch =
    std::function<std::shared_ptr<Collection>(const index::Settings&, const formats::RowSet&)>;

// A one-shot join within the budget. If the rows do not fit in working memory they go into a scratch
// collection, whose key ranges spill to disk like any other's.
std::unique_ptr<index::OneShot> bounded_join(Budget& budget, MakeScratch make_scratch,
                                             const index::Settings& settings, const formats::RowSet& rows,
                                             QueryContext context);

}  // namespace nearjoin::storage
