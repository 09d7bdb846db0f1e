#pragma once

#include <vector>

#include "storage/version.h"

// All that can have a replica: key ranges, record ranges and the graph's partitions.
namespace nearjoin::storage {

struct RangeStatus {
  Space space;
  std::size_t number;
  std::uint64_t start;  // its first key, or else its number
  std::uint64_t bytes;  // that its replica takes, or would
  std::uint32_t generation;
  bool replicated;
  index::Heat* heat;  // lasts as long as the version
  bool is_partition = false;
};

std::vector<RangeStatus> list_ranges(const Version& version);

// Null unless the space is that of the version's partitions.
Partitions* partitions_in(const Version& version, Space space);

// Of a key range or a record range.
void drop_replica(auto& range) {
  range.replicated = false;
  range.replica = {};
}

// The same collection, read from disk.
Version without_replicas(Version version);

}  // namespace nearjoin::storage
