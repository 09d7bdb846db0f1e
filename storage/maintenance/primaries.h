#pragma once

#include "base/query_context.h"
#include "storage/partitions/manifest.h"
#include "storage/state/version.h"

namespace nearjoin::storage {

// Partitions a version's graph, and writes the partitions and the fitness lists under the keyspace, unsynced.
Manifest write_primaries(const Version& version, const PartitionOptions& options, KeyspaceId keyspace,
                         Disk& disk, const QueryContext& context);

}  // namespace nearjoin::storage
