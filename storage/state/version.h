#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "index/search/hit_pool.h"
#include "storage/kv/disk.h"
#include "storage/memory/charge.h"
#include "storage/slices/gathered_records.h"
#include "storage/slices/secondary.h"

namespace nearjoin::storage {

class Partitions;
struct PartitionBuild;

// What a collection is. It changes only when the index is planned anew, or the graph partitioned.
struct Definition {
  std::string name;  // empty for a copy that is yet to take its place
  KeyspaceId keyspace;
  std::uint64_t uid = 0;  // random: tells this collection from an earlier one of its name
  index::Settings settings;
  KeyspaceId index_keyspace;
  index::Plan plan;
  std::uint64_t planned_for = 0;   // distinct values; 0 asks for a new plan
  KeyspaceId graph_keyspace;       // kNoKeyspace if there are no partitions
  KeyspaceId next_index_keyspace;  // kNoKeyspace unless an index is being built
  index::Plan next_plan;
};

// Names a group inside the secondary indexes. Users know a group by its oldest record instead.
using GroupLabel = StrongId<struct GroupLabelTag>;

// These are stored with every commit.
struct Counters {
  CommitNumber commits;  // so far, which is the number of the next
  Seq next_seq;
  std::uint64_t records = 0;
  std::uint64_t distinct_values = 0;  // in the index
  std::uint64_t groups = 0;
  GroupLabel next_label;
  std::uint64_t assigned_ids = 0;
  std::uint64_t removals = 0;  // that the feed still has
  Seq feed_start;              // removals before it are forgotten
  std::uint64_t links = 0;
  UnixMillis next_due = kNoExpiry;  // the first time on the schedule of expiries
  // Those in which a stored value has ever broken with the usual convention. Deletes leave this as it is.
  formats::ColumnSet unusual_columns = 0;

  // Says whether a record has been due for so long that no answer may hold it. Until then it is left to the
  // background, so that requests seldom wait for a commit.
  bool has_overdue(UnixMillis now) const {
    constexpr UnixMillis kGrace = 250;
    return next_due != kNoExpiry && next_due + kGrace <= now;
  }

  std::string encode() const;
  static Counters decode(std::string_view bytes);
};

// What commits have left for flushes and compactions to do on this machine.
struct Backlog {
  using Clock = std::chrono::steady_clock;

  std::uint64_t unflushed = 0;    // bytes in the deltas, and so what a crash would have to replay
  CommitNumber journal_start;     // the oldest commit still in the journal
  std::uint64_t uncompacted = 0;  // bytes written or erased since the last compaction
  std::uint64_t by_deletes = 0;   // bytes that deletes have written since then
  Clock::time_point last_commit = Clock::now();
  std::uint64_t last_commit_records = 0;
};

// The secondary indexes are the tables beside the similarity index. All but the links are derived from the
// records. Seqs and labels are scattered before they serve as keys.
using SecondaryIndex = unsigned;
inline constexpr SecondaryIndex kIds = 0;            // an id's hash -> the seq
inline constexpr SecondaryIndex kValueMembers = 1;   // a value id -> the seqs, unless the id is the only one
inline constexpr SecondaryIndex kGroupOf = 2;        // a seq -> its group's label, in the second word
inline constexpr SecondaryIndex kGroupMembers = 3;   // a label -> the seqs
inline constexpr SecondaryIndex kGroupSizes = 4;     // a label -> its size, in the second word
inline constexpr SecondaryIndex kLinks = 5;          // a seq -> those that it is linked to
inline constexpr SecondaryIndex kPackedMembers = 6;  // 1 to 3 again, for long lists; see member_lists.h
inline constexpr unsigned kSecondaryCount = 7;
inline constexpr std::array<unsigned, kSecondaryCount> kSecondaryWidths{1, 1, 2, 1, 2, 1, 2};
inline constexpr std::array kSecondaryNames{"ids",         "node_members", "group_of",      "group_members",
                                            "group_sizes", "links",        "packed_members"};
using Secondaries = std::array<Secondary, kSecondaryCount>;

// Spreads numbers evenly over all keys, one to one.
constexpr std::uint64_t scatter(std::uint64_t number) { return (number + 1) * 0x9e3779b97f4a7c15; }
constexpr std::uint64_t unscatter(std::uint64_t key) { return key * 0xf1de83e19937733d - 1; }

// These are for reads that nothing cancels or bounds.
inline const QueryContext kLookup{.cache = CachePolicy::lookup};
inline const QueryContext kBulk{.cache = CachePolicy::bulk};

// Everything about a collection at one moment. Once published it never changes; copies share nearly all.
struct Version {
  std::shared_ptr<const Definition> definition;
  Counters counters;
  Backlog backlog;
  std::shared_ptr<const DiskView> disk;
  Records records;
  Secondaries secondaries;
  index::Index index;
  std::optional<index::Index> next_index;  // being built; commits reach it too
  std::shared_ptr<Partitions> partitions;  // of the graph, if it has any
  std::shared_ptr<const PartitionBuild> next_partitions;
  std::shared_ptr<std::atomic<bool>> graph_is_queried =
      std::make_shared<std::atomic<bool>>();  // since the last build
  Budget* budget = nullptr;
  std::shared_ptr<Charge>
      range_lists;  // shared by the versions between two flushes, as most of the lists are

  // In a cluster, the tables and the records may have only some slices. The calls below read the others too.
  Holdings holdings;
  std::shared_ptr<const Gatherer> gatherer;  // null if all slices are here
  std::shared_ptr<SliceHeat> slice_heat;     // these two are null unless it is spread
  std::shared_ptr<const void> readers;       // shared by the versions between two commits

  KeyspaceId keyspace() const { return definition->keyspace; }
  const index::Settings& settings() const { return definition->settings; }

  // Makes the version and all its tables read this view of the disk.
  void set_disk(std::shared_ptr<const DiskView> view);
  // Makes them ask these for the slices that they lack, and note the nodes in `asked` if that is given.
  void set_holders(SliceHolders* holders, NodeIds* asked = nullptr);

  // Both find the distinct values near each query. The first works on this thread, as Index::search does; the
  // second on all threads.
  void search(index::ValueSpan queries, index::Distance threshold, const QueryContext& context,
              const index::HitSink& sink, std::span<index::SearchStats> stats = {}) const;
  void search(index::ValueSpan queries, index::Distance threshold, const QueryContext& context,
              index::HitPool& pool) const;
  index::LookupSpec lookup_of(index::ValueSpan queries, index::Distance threshold,
                              const QueryContext& context) const;

  // These three are as Records has them.
  FetchedRecords fetch(std::span<const Seq> seqs, Detail detail, const QueryContext& context,
                       std::size_t most_bytes = ~std::size_t{0}) const;
  FetchedRecords read_from(Seq from, std::size_t count, Detail detail = Detail::whole) const;
  std::vector<std::uint64_t> filled_ranges() const;
  GatheredRecords gathered_records() const { return {records, *disk, slice_heat.get(), gatherer.get()}; }

  // Visits all records, oldest first, up to so many at a time.
  void for_each_batch(const std::function<void(const FetchedRecords&)>& visit,
                      std::size_t count = kRangeRecords, Detail detail = Detail::whole) const;

  std::size_t batch_limit(std::size_t count, const index::ValueAt& value_at) const {
    return index.batch_limit(next_index ? next_index->batch_limit(count, value_at) : count, value_at);
  }

  // Returns the secondary indexes, then the tables of the index and of the next one.
  std::vector<const index::Table*> tables() const;
  // Takes one of those.
  index::SliceCut cut_of(const index::Table& table) const;
  // Returns null if the table has been dropped.
  const index::Table* find_table(TableId id) const;
  index::Table* find_table(TableId id) {
    return const_cast<index::Table*>(std::as_const(*this).find_table(id));
  }
};

// What these three make is charged to the budget.
std::shared_ptr<const Definition> shared_copy(const Definition& definition, Budget& budget);
index::Index empty_index(const index::Settings& settings, const index::Plan& plan, KeyspaceId keyspace,
                         Budget& budget);
Version empty_version(const Definition& definition, Budget& budget);

}  // namespace nearjoin::storage
