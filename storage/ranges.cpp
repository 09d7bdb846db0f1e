#include "storage/ranges.h"

#include "storage/graph/partitions.h"

namespace nearjoin::storage {

std::vector<RangeStatus> list_ranges(const Version& version) {
  std::vector<RangeStatus> ranges;
  for (const index::Table* table : version.tables()) {
    for (std::size_t number = 0; number < table->ranges().size(); ++number) {
      const index::KeyRange& range = table->ranges()[number];
      const std::size_t bytes = index::Block::bytes_for(range.stored, table->shape(), range.depth);
      ranges.push_back(
          {table->id(), number, range.start, bytes, range.generation, range.replicated, range.heat.get()});
    }
  }
  for (std::size_t number = 0; number < version.records.ranges().size(); ++number) {
    const RecordRange& range = version.records.ranges()[number];
    if (range.bytes == 0) continue;
    ranges.push_back({record_pages_space(version.owner()), number, number, range.bytes, range.generation,
                      range.replicated, range.heat.get()});
  }
  if (!version.partitions) return ranges;
  for (const PartitionStatus& partition : version.partitions->list()) {
    ranges.push_back({partitions_space(version.partitions->owner()), partition.number, partition.number,
                      partition.facts.bytes, 0, partition.replicated, partition.heat, /*is_partition=*/true});
  }
  return ranges;
}

Partitions* partitions_in(const Version& version, Space space) {
  return space == partitions_space(version.definition->graph_owner) ? version.partitions.get() : nullptr;
}

Version without_replicas(Version version) {
  version.next_index.reset();
  version.partitions.reset();
  for (const RangeStatus& listed : list_ranges(version)) {
    if (!listed.replicated || listed.bytes == 0) continue;
    index::Table* table = version.find_table(listed.space);
    table != nullptr ? drop_replica(table->edit_range(listed.number))
                     : drop_replica(version.records.edit_range(listed.number));
  }
  return version;
}

}  // namespace nearjoin::storage
