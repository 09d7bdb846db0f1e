#pragma once

#include "storage/collection_state.h"
#include "storage/journal.h"
#include "storage/records/removals.h"

namespace nearjoin::storage {

// All that a commit has decided.
struct CommitChanges {
  explicit CommitChanges(const Version& version) : counters(version.counters) {}

  Counters counters;
  std::vector<StoredRecord> records;  // as Records::write takes them
  std::vector<Removal> removals;
  DirectoryChanges directories;
  JournalEntry entry;  // less the directories

  // For the graph's partitions.
  std::vector<Seq> removed;
  std::vector<Seq> with_other_neighbours;
};

// Throws conflict unless the collection has so many seqs left.
void require_seqs(const Counters& counters, std::uint64_t count);

// Writes the changes in one batch, and makes them the current version. The caller holds `state.writing`.
void publish(CollectionState& state, CommitChanges& changes, Sync sync);

}  // namespace nearjoin::storage
