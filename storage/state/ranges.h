#pragma once

#include <vector>

#include "storage/state/version.h"

// Key ranges, record ranges and the graph's partitions can all have a replica. These treat them alike.
namespace nearjoin::storage {

struct RangeStatus {
  TableId table_id;
  std::size_t number;
  std::uint64_t start;  // its first key, or else its number
  std::uint64_t bytes;  // that its replica takes, or would
  std::uint32_t generation;
  bool replicated;
  index::Heat* heat;  // lasts as long as the version
  bool is_partition = false;
};

std::vector<RangeStatus> list_ranges(const Version& version);
// What the replicas of all of them would take.
std::uint64_t bytes_of_ranges(const Version& version);

// Returns null unless the table is that of the version's partitions.
Partitions* partitions_in(const Version& version, TableId table_id);

// Returns whether the range had a replica.
bool drop_replica(const RangeStatus& listed, Version& version);

// Charges the budget for a version's lists of ranges, and for the small parts that any collection has. A
// version without a charge gets one of its own.
void charge_range_lists(Version& version);

// Returns the same collection, to be read from disk.
Version without_replicas(Version version);

}  // namespace nearjoin::storage
