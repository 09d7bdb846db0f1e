#pragma once

#include "storage/lifecycle/collection_core.h"

namespace nearjoin::storage {

// Copies the records, the links and the feed into an empty collection, which derives the rest anew.
// Text gets its values by today's rules. If that changes any, pairs may change too, so cursors expire.
void copy_collection(const Version& from, CollectionCore& to);

}  // namespace nearjoin::storage
