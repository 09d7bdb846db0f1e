#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "index/search/index.h"
#include "storage/disk/disk.h"
#include "storage/records/records.h"

namespace nearjoin::storage {

class ChangeMarks;
class Partitions;

// What a collection is. It changes only when the index is planned anew, or the graph partitioned.
struct Definition {
  std::string name;  // empty for a one-shot join's scratch collection
  Owner owner = 0;
  std::uint64_t uid = 0;  // random: tells this collection from an earlier one of its name
  index::Settings settings;
  Owner index_owner = 0;
  index::Plan plan;
  std::uint64_t planned_for = 0;  // distinct values; 0 asks for a new plan
  Owner graph_owner = 0;          // 0 if there are no partitions
};

// Stored with every commit.
struct Counters {
  std::uint64_t commits = 0;
  Seq next_seq = 0;
  std::uint64_t records = 0;
  std::uint64_t nodes = 0;  // distinct values in the index
  std::uint64_t groups = 0;
  std::uint64_t next_label = 0;
  std::uint64_t assigned_ids = 0;
  std::uint64_t removals = 0;  // that the feed still has
  Seq feed_start = 0;          // removals before it are forgotten
  std::uint64_t links = 0;
};

// The tables beside the index, all derived but for the links. Numbers are scattered before they serve as
// keys.
using Directory = unsigned;
inline constexpr Directory kIds = 0;           // an id's hash -> the seq
inline constexpr Directory kNodeMembers = 1;   // a node -> its records, unless its namer is alone
inline constexpr Directory kGroupOf = 2;       // a seq -> its group's label, in the second word
inline constexpr Directory kGroupMembers = 3;  // a label -> the seqs
inline constexpr Directory kGroupSizes = 4;    // a label -> its size, in the second word
inline constexpr Directory kLinks = 5;         // a seq -> those that it is linked to
inline constexpr unsigned kDirectoryCount = 6;
inline constexpr std::array<unsigned, kDirectoryCount> kDirectoryWidths{1, 1, 2, 1, 2, 1};
inline constexpr std::array kDirectoryNames{"ids",           "node_members", "group_of",
                                            "group_members", "group_sizes",  "links"};

// One to one.
constexpr std::uint64_t scatter(std::uint64_t number) { return (number + 1) * 0x9e3779b97f4a7c15; }

// Everything about a collection at one moment. Once published it never changes; copies share nearly all.
struct Version {
  std::shared_ptr<const Definition> definition;
  Counters counters;
  std::shared_ptr<const DiskView> disk;
  Records records;
  std::array<index::Table, kDirectoryCount> directories;
  index::Index index;
  std::optional<index::Index> next_index;   // being built; commits reach it too
  std::shared_ptr<Partitions> partitions;   // of the graph, if it has any
  std::shared_ptr<ChangeMarks> next_marks;  // of those that are being built
  std::shared_ptr<std::atomic<bool>> graph_is_queried = std::make_shared<std::atomic<bool>>();  // since then
  Budget* budget = nullptr;

  Owner owner() const { return definition->owner; }
  const index::Settings& settings() const { return definition->settings; }
  index::ReadOptions reading(index::CachePolicy cache) const { return {disk.get(), cache, &budget->probes}; }
  // Must not outlive the version.
  index::LookupSpec lookup_of(index::ValueSpan queries, index::Distance threshold,
                              index::CachePolicy cache) const;
  FetchedRecords fetch(std::span<const Seq> seqs, Detail detail, index::CachePolicy cache) const {
    return records.fetch(seqs, detail, *disk, cache);
  }

  // All records, oldest first, up to so many at a time.
  void for_each_batch(const std::function<void(const FetchedRecords&)>& visit,
                      std::size_t count = kRangeRecords) const;

  std::size_t batch_limit(std::size_t count, const index::ValueAt& value_at) const {
    return index.batch_limit(next_index ? next_index->batch_limit(count, value_at) : count, value_at);
  }

  // The directories, then the tables of both indexes.
  std::vector<const index::Table*> tables() const;
  // Null if the table has been dropped.
  const index::Table* find_table(Space id) const;
  index::Table* find_table(Space id) {
    return const_cast<index::Table*>(std::as_const(*this).find_table(id));
  }
};

index::Index empty_index(const index::Settings& settings, const index::Plan& plan, Owner owner);
Version empty_version(const Definition& definition, Budget& budget);

}  // namespace nearjoin::storage
