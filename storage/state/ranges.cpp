#include "storage/state/ranges.h"

#include "storage/partitions/partitions.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kBytesOfACollection = 4096;
constexpr std::uint64_t kBytesOfATable = 256;
constexpr std::uint64_t kBytesToListARange = 320;  // with its place in the rebalancer's survey

}  // namespace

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
    ranges.push_back({record_pages_table(version.keyspace()), number, number, range.bytes, range.generation,
                      range.replicated, range.heat.get()});
  }
  if (!version.partitions) return ranges;
  for (const PartitionStatus& partition : version.partitions->list()) {
    if (!partition.replicated && !version.partitions->has(GraphRow::partition(partition.number))) continue;
    ranges.push_back({partitions_table(version.partitions->keyspace()), partition.number, partition.number,
                      partition.facts.bytes, 0, partition.replicated, partition.heat, /*is_partition=*/true});
  }
  return ranges;
}

std::uint64_t bytes_of_ranges(const Version& version) {
  std::uint64_t bytes = 0;
  for (const RangeStatus& range : list_ranges(version)) bytes += range.bytes;
  return bytes;
}

Partitions* partitions_in(const Version& version, TableId table_id) {
  return table_id == partitions_table(version.definition->graph_keyspace) ? version.partitions.get()
                                                                          : nullptr;
}

bool drop_replica(const RangeStatus& listed, Version& version) {
  const auto drop = [](auto& range) {
    range.replica = {};
    return std::exchange(range.replicated, false);
  };
  if (Partitions* partitions = partitions_in(version, listed.table_id)) {
    partitions->set_replica(listed.number, {});
    return true;
  }
  if (listed.table_id == record_pages_table(version.keyspace()))
    return drop(version.records.edit_range(listed.number));
  index::Table* table = version.find_table(listed.table_id);
  return table != nullptr && drop(table->edit_range(listed.number));
}

void charge_range_lists(Version& version) {
  std::uint64_t bytes = kBytesOfACollection + version.records.ranges().size() * kBytesToListARange;
  for (const index::Table* table : version.tables())
    bytes += kBytesOfATable + table->ranges().size() * kBytesToListARange;
  if (version.partitions) bytes += version.partitions->table_bytes();
  if (!version.range_lists) version.range_lists = std::make_shared<Charge>(version.budget->range_tables);
  version.range_lists->set(bytes);
}

Version without_replicas(Version version) {
  version.partitions.reset();
  version.range_lists.reset();
  charge_range_lists(version);
  for (const RangeStatus& listed : list_ranges(version)) {
    if (listed.replicated && listed.bytes > 0) drop_replica(listed, version);
  }
  return version;
}

}  // namespace nearjoin::storage
