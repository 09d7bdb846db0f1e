#pragma once

#include <span>
#include <vector>

#include "storage/state.h"

// Making and dropping replicas, of key ranges, record ranges and the graph's partitions alike.
namespace nearjoin {

struct RangeStatus {
  Space space;
  std::size_t number;
  std::uint64_t start;  // its first key, or else its number
  std::uint64_t bytes;  // that its replica takes, or would
  std::uint32_t generation;
  bool replicated;
  Heat* heat;  // lasts as long as the version
  bool is_partition = false;
};

std::vector<RangeStatus> list_ranges(const Version& version);

// Reads the primaries without holding anything up. A range that is written meanwhile is left for next time.
// Returns the bytes that it made.
std::uint64_t make_replicas(State& state, std::span<const RangeStatus> ranges);

void drop_replicas(State& state, std::span<const RangeStatus> ranges);

// So that after a restart the hot ranges return first.
void save_heat(State& state);
void load_heat(const Version& version);

}  // namespace nearjoin
