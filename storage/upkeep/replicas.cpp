#include "storage/upkeep/replicas.h"

#include "storage/graph/partitions.h"

namespace nearjoin::storage {

std::uint64_t make_replicas(CollectionState& state, std::span<const RangeStatus> ranges) {
  const auto version = state.current();
  index::MemoryMeter& meter = state.shared.budget.replicas;
  std::vector<index::Block> blocks(ranges.size());
  std::vector<RecordRange> record_ranges(ranges.size());
  std::vector<index::PackedPartition> packed(ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (const Partitions* partitions = partitions_in(*version, ranges[i].space)) {
      packed[i] = partitions->read_primary(*version->disk, ranges[i].number, &meter);
    } else if (ranges[i].space == record_pages_space(version->owner())) {
      record_ranges[i] = version->records.with_replica(ranges[i].number, *version->disk, meter);
    } else if (const index::Table* table = version->find_table(ranges[i].space)) {
      const index::KeyRange& range = table->ranges()[ranges[i].number];
      blocks[i] =
          index::Block(version->disk->read_primary(*table, range).run(), table->shape(), range.depth, &meter);
    }
  }

  // The generations were listed before the reading, so one that still holds held throughout.
  std::uint64_t made = 0;
  state.update(Sync::no, [&](Version& next, Batch& /*batch*/) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const RangeStatus& listed = ranges[i];
      if (Partitions* partitions = partitions_in(next, listed.space)) {
        partitions->set_replica(listed.number, std::move(packed[i]));
      } else if (listed.space == record_pages_space(next.owner())) {
        if (next.records.ranges()[listed.number].generation != listed.generation) continue;
        next.records.edit_range(listed.number) = std::move(record_ranges[i]);
      } else {
        index::Table* table = next.find_table(listed.space);
        if (table == nullptr || table->ranges()[listed.number].generation != listed.generation) continue;
        index::KeyRange& range = table->edit_range(listed.number);
        range.stored = blocks[i].run().count;
        range.replica = std::move(blocks[i]);
        range.replicated = true;
      }
      made += listed.bytes;
      ++state.shared.budget.replicas_made;
    }
  });
  return made;
}

void drop_replicas(CollectionState& state, std::span<const RangeStatus> ranges) {
  const auto drop = [&](auto& range) {
    state.shared.budget.replicas_dropped += range.replicated ? 1 : 0;
    drop_replica(range);
  };
  state.update(Sync::no, [&](Version& next, Batch& /*batch*/) {
    for (const RangeStatus& listed : ranges) {
      if (Partitions* partitions = partitions_in(next, listed.space)) {
        partitions->set_replica(listed.number, {});
        ++state.shared.budget.replicas_dropped;
      } else if (listed.space == record_pages_space(next.owner())) {
        drop(next.records.edit_range(listed.number));
      } else if (index::Table* table = next.find_table(listed.space)) {
        drop(table->edit_range(listed.number));
      }
    }
  });
}

}  // namespace nearjoin::storage
