#include "storage/write/publish.h"

#include <algorithm>

#include "storage/catalog.h"
#include "storage/graph/partitions.h"

namespace nearjoin::storage {
namespace {

void mark(const CommitChanges& changes, ChangeMarks& marks) {
  for (const Seq seq : changes.removed) marks.mark_removed(seq);
  for (const Seq seq : changes.with_other_neighbours) marks.mark_changed(seq);
}

// A record that is erased has no id.
bool only_deletes(const CommitChanges& changes, const Counters& before) {
  return changes.counters.links <= before.links &&
         std::ranges::all_of(changes.records,
                             [](const StoredRecord& stored) { return stored.record.id.empty(); });
}

}  // namespace

void require_seqs(const Counters& counters, std::uint64_t count) {
  if (counters.next_seq + count < kNoSeq) return;
  throw Error(ErrorCode::conflict, "this collection has used up its writes; copy its records to a new one");
}

void publish(CollectionState& state, CommitChanges& changes, Sync sync) {
  changes.entry.set_directories(changes.directories);
  std::size_t unflushed = 0;
  std::size_t by_deletes = 0;
  state.update(sync, [&](Version& next, Batch& batch) {
    const bool deletes = only_deletes(changes, next.counters);
    next.counters = changes.counters;
    next.records.write(changes.records, *next.disk, state.shared.budget, batch);
    log_removals(changes.removals, next, batch);
    batch.put(journal_space(next.owner()), next.counters.commits++, changes.entry.encode());
    save_counters(next.owner(), next.counters, batch);
    unflushed = 1 + changes.entry.apply(next, index::InsertMode::all_new);
    batch.bytes_to_follow = state.shared.budget.deltas + unflushed;
    if (deletes) {
      batch.claim = Claim::upkeep;
      by_deletes = batch.bytes() + unflushed;
      batch.bytes_to_follow += by_deletes;  // leaves room for the compaction that gives the space back
    }
    if (next.partitions) mark(changes, next.partitions->marks());
    if (next.next_marks) mark(changes, *next.next_marks);
  });
  state.add_unflushed(unflushed);
  state.written_by_deletes += by_deletes;
  state.last_commit = CollectionState::Clock::now();
}

}  // namespace nearjoin::storage
