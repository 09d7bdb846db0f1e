#pragma once

#include <cstdint>

namespace nearjoin::storage {

inline constexpr std::uint64_t kMaxPartitions = 1 << 16;

struct PartitionOptions {
  std::uint64_t sets = 2;
  std::uint64_t partitions = 0;  // in each set; 0 leaves it to the number of records
};

}  // namespace nearjoin::storage
