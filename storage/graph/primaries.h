#pragma once

#include "base/query_context.h"
#include "storage/graph/manifest.h"
#include "storage/version.h"

namespace nearjoin::storage {

// Partitions a version's graph, and writes the partitions and the fitness lists under the owner, unsynced.
Manifest write_primaries(const Version& version, const PartitionOptions& options, Owner owner, Disk& disk,
                         const QueryContext& context);

}  // namespace nearjoin::storage
