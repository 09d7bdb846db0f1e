#pragma once

#include "storage/state/shared_resources.h"

namespace nearjoin::storage {

// Brings every collection whose text was derived by other rules, or by another ICU, up to date. It must come
// before any collection is opened for writing. Each collection changes in one atomic write, so a later call
// takes up an interrupted one at the collection where it stopped.
void migrate_text(SharedResources& shared);

}  // namespace nearjoin::storage
