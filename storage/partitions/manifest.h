#pragma once

#include <optional>
#include <string>
#include <vector>

#include "index/graph/hotspots.h"
#include "storage/partitions/options.h"
#include "storage/records/record_page.h"

// What one build of a collection's primary partitions consists of. docs/internals/storage.md has the bytes.
namespace nearjoin::storage {

struct PartitionFacts {
  std::uint64_t set = 0;
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::uint64_t cut_edges = 0;
  std::uint64_t first_colour = 0;  // colours rise with the partitions' numbers
  index::DepthCounts best_depths;  // in set 0: of its records, each in the set where it lies deepest
};

struct Manifest {
  PartitionOptions options;
  CommitNumber commits;  // of the version that it was built from
  Seq end;               // that version's next seq
  std::vector<PartitionFacts> partitions;

  std::string encode() const;
  static Manifest decode(std::string_view bytes);
};

// Where a record lies in one set. Its places in all sets are its fitness list.
struct Place {
  std::uint32_t partition : 24;
  std::uint32_t depth : 8;
};

// A page of fitness lists has those of so many seqs, in order.
inline constexpr std::size_t kPagePlaces = 64;

}  // namespace nearjoin::storage
