#include "storage/upkeep/replicas.h"

#include <bit>

#include "storage/graph/partitions.h"

namespace nearjoin {
namespace {

// Null unless the space is that of the version's partitions.
Partitions* partitions_in(const Version& version, Space space) {
  return space == partitions_space(version.definition->graph_owner) ? version.partitions.get() : nullptr;
}

}  // namespace

std::vector<RangeStatus> list_ranges(const Version& version) {
  std::vector<RangeStatus> ranges;
  for (const Table* table : version.tables()) {
    for (std::size_t number = 0; number < table->ranges().size(); ++number) {
      const KeyRange& range = table->ranges()[number];
      const std::size_t bytes = Block::bytes_for(range.stored, table->shape(), range.depth);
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

std::uint64_t make_replicas(State& state, std::span<const RangeStatus> ranges) {
  const auto version = state.current();
  MemoryMeter& meter = state.shared.budget.replicas;
  std::vector<Block> blocks(ranges.size());
  std::vector<RecordRange> record_ranges(ranges.size());
  std::vector<PackedPartition> packed(ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (const Partitions* partitions = partitions_in(*version, ranges[i].space)) {
      packed[i] = partitions->read_primary(*version->disk, ranges[i].number, &meter);
    } else if (ranges[i].space == record_pages_space(version->owner())) {
      record_ranges[i] = version->records.with_replica(ranges[i].number, *version->disk, meter);
    } else if (const Table* table = version->find_table(ranges[i].space)) {
      const KeyRange& range = table->ranges()[ranges[i].number];
      blocks[i] =
          Block(version->disk->read_primary(*table, range).run(), table->shape(), range.depth, &meter);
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
        Table* table = next.find_table(listed.space);
        if (table == nullptr || table->ranges()[listed.number].generation != listed.generation) continue;
        KeyRange& range = table->edit_range(listed.number);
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

void drop_replicas(State& state, std::span<const RangeStatus> ranges) {
  const auto drop = [&](auto& range) {
    state.shared.budget.replicas_dropped += range.replicated ? 1 : 0;
    range.replicated = false;
    range.replica = {};
  };
  state.update(Sync::no, [&](Version& next, Batch& /*batch*/) {
    for (const RangeStatus& listed : ranges) {
      if (Partitions* partitions = partitions_in(next, listed.space)) {
        partitions->set_replica(listed.number, {});
        ++state.shared.budget.replicas_dropped;
      } else if (listed.space == record_pages_space(next.owner())) {
        drop(next.records.edit_range(listed.number));
      } else if (Table* table = next.find_table(listed.space)) {
        drop(table->edit_range(listed.number));
      }
    }
  });
}

// Not through update(): heat changes no version. If the collection has just been dropped, opening clears the
// row away.
void save_heat(State& state) {
  const auto version = state.current();
  std::string row;
  for (const RangeStatus& range : list_ranges(*version)) {
    if (range.heat->value() == 0) continue;
    put_number(row, range.space);
    put_number(row, range.start);
    put_number(row, std::bit_cast<std::uint32_t>(range.heat->value()));
  }
  if (row.empty() || state.dropped()) return;
  Batch batch(state.shared.disk);
  batch.put(heat_space(version->owner()), 0, row);
  state.shared.disk.write(batch, Sync::no);
}

void load_heat(const Version& version) {
  const std::string row = version.disk->get(heat_space(version.owner()), 0).value_or("");
  for (Decoder decoder(row); !decoder.done();) {
    const Space space = decoder.number();
    const std::uint64_t start = decoder.number();
    const auto heat = std::bit_cast<float>(static_cast<std::uint32_t>(decoder.number()));
    if (const Table* table = version.find_table(space)) {
      table->range_of(start).heat->set(heat);
    } else if (space == record_pages_space(version.owner()) && start < version.records.ranges().size()) {
      version.records.ranges()[start].heat->set(heat);
    } else if (Partitions* partitions = partitions_in(version, space);
               partitions != nullptr && !partitions->is_dynamic(start)) {
      partitions->heat(start).set(heat);
    }
  }
}

}  // namespace nearjoin
