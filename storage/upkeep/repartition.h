#pragma once

#include "base/query_context.h"
#include "storage/collection_state.h"
#include "storage/graph/partition_options.h"

// Building a collection's primary partitions. Reads and writes go on meanwhile.
namespace nearjoin::storage {

void repartition(CollectionState& state, const PartitionOptions& options, const QueryContext& context);

// If the graph has been queried since the last build, and has no partitions or has changed.
void repartition_if_due(CollectionState& state, const QueryContext& context);

// Null if there are none. If commits have followed their build, they are all out of date.
std::shared_ptr<Partitions> load_partitions(const Version& version, const DiskView& disk);

}  // namespace nearjoin::storage
