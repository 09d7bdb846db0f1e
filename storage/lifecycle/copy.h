#pragma once

#include "storage/lifecycle/collection_core.h"

namespace nearjoin::storage {

inline std::chrono::system_clock::time_point stopped_clock() { return {}; }

// Copies the records, the links and the feed into an empty collection, which derives the rest anew.
// Text gets its values by today's rules. If that changes any, pairs may change too, so cursors expire.
// Records keep their expiries. None may be deleted meanwhile, so the copy must go by stopped_clock().
void copy_collection(const Version& from, CollectionCore& to);

}  // namespace nearjoin::storage
