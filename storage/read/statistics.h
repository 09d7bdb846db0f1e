#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace nearjoin::storage {

// All of these are in bytes.
struct MemoryUse {
  std::uint64_t budget = 0;
  std::uint64_t replicas = 0;
  std::uint64_t deltas = 0;
  std::uint64_t range_tables = 0;
  std::uint64_t block_cache = 0;
  std::uint64_t write_buffers = 0;
  std::uint64_t leased = 0;  // to requests, which may not use it all

  std::uint64_t used() const { return replicas + deltas + range_tables + block_cache + write_buffers; }
};

// Counts run from the opening of the database.
struct Statistics {
  MemoryUse memory;
  std::uint64_t memory_probes = 0;  // of the index, by lookups, writes and joins alike
  std::uint64_t disk_probes = 0;
  std::uint64_t replicas_made = 0;
  std::uint64_t replicas_dropped = 0;
  std::uint64_t disk_bytes = 0;    // of RocksDB's tables
  std::uint64_t write_stalls = 0;  // times that RocksDB began to slow or stop writes
};

struct RangeReport {
  std::string_view name;    // such as index/2/8000000000000000, ids/0000000000000000 or records/4096
  std::uint64_t bytes = 0;  // that its replica takes, or would
  double heat = 0;
  bool replicated = false;
};
using RangeSink = std::function<void(const RangeReport&)>;

// Queries count for the partition in which they start.
struct PartitionReport {
  std::uint64_t number = 0;
  std::optional<std::uint64_t> set;  // none for a dynamic partition
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::uint64_t cut_edges = 0;
  std::uint64_t internal_queries = 0;
  std::uint64_t crossing_queries = 0;
  bool replicated = false;
};
using PartitionSink = std::function<void(const PartitionReport&)>;

}  // namespace nearjoin::storage
