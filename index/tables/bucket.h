#pragma once

#include <cstdint>

namespace nearjoin::index {

// Kernels may read this many bytes past a bucket's last entry.
inline constexpr unsigned kBucketSlack = 64;

// A run of packed entries that one query must be compared with.
struct Bucket {
  const std::uint64_t* entries;
  std::uint32_t count;
  std::uint32_t query;
};

// An entry that passed a kernel.
struct Candidate {
  std::uint32_t bucket;
  std::uint32_t entry;
  std::uint32_t distance;

  bool operator==(const Candidate&) const = default;
};

}  // namespace nearjoin::index
