#pragma once

#include "storage/state/version.h"

namespace nearjoin::storage {

// Gives the hotspots that have shown on the boundaries of a version's partitions a dynamic partition, no
// larger than the average primary, and drops those that have gone cold.
void serve_hotspots(const Version& version);

}  // namespace nearjoin::storage
