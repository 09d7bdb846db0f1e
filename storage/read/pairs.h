#pragma once

#include <functional>

#include "base/query_context.h"
#include "storage/state/version.h"

namespace nearjoin::storage {

// A record of the collection that is walked, and a record that it matches.
struct PairPosition {
  Seq record;
  Seq partner;
};

// Returns false to stop the walk.
using PairVisitor = std::function<bool(PairPosition, std::string_view record_id, std::string_view partner_id,
                                       index::Distance)>;

// Visits pairs in order of their position, from `from` on. Partners are the records of `other` or, if that is
// null, the older ones of the version itself. Returns false if it was stopped.
bool walk_pairs(const Version& version, const Version* other, index::Distance threshold, PairPosition from,
                const PairVisitor& visit, const QueryContext& context);

}  // namespace nearjoin::storage
