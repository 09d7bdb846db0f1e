#include "storage/state/edits.h"

#include <algorithm>

#include "base/check.h"
#include "storage/state/builds.h"
#include "storage/state/catalog.h"
#include "storage/state/range_flusher.h"

namespace nearjoin::storage {
namespace {

// A record that is erased has no id.
bool only_deletes(const Commit& commit, const Counters& before) {
  return commit.counters.links <= before.links &&
         std::ranges::all_of(commit.records,
                             [](const StoredRecord& stored) { return stored.record.id.empty(); });
}

// Returns those of a commit's records that lie in the slices.
std::vector<StoredRecord> records_within(const SliceSet& slices, std::span<const StoredRecord> records) {
  std::vector<StoredRecord> within;
  std::ranges::copy_if(records, std::back_inserter(within),
                       [&](const StoredRecord& stored) { return slices[slice_of(stored.seq)]; });
  return within;
}

// Has a call operator for each edit.
struct Editor {
  SharedResources& shared;
  Version& next;
  Batch& batch;
  Counters& counters = next.counters;
  Backlog& backlog = next.backlog;
  Budget& budget = *next.budget;
  std::shared_ptr<Definition> changed_definition;

  // Returns a definition that may be changed, and that is saved after the edit.
  Definition& redefine() {
    if (!changed_definition)
      next.definition = changed_definition = std::make_shared<Definition>(*next.definition);
    return *changed_definition;
  }

  void operator()(const ApplyCommit& edit) {
    const Commit& commit = edit.commit;
    if (commit.counters.commits != counters.commits)
      throw Error(ErrorCode::conflict,
                  "the commit is not the next one of the collection " + next.definition->name);
    if (!commit.step.empty()) return commit_step(decode_step(commit.step, next.settings()));
    DCHECK(commit.counters.next_seq >= counters.next_seq);
    DCHECK(commit.counters.distinct_values <= commit.counters.records &&
           2 * commit.counters.groups <= commit.counters.records);
    const bool deletes = only_deletes(commit, counters);
    mark_partitions(commit, next);
    counters = commit.counters;
    // The largest row goes first, so that the batch need seldom grow.
    batch.put(journal_table(next.keyspace()), counters.commits++, commit.entry.encode());
    const SliceSet& kept = next.holdings.kept;
    kept.all() ? next.records.write(commit.records, *next.disk, budget, batch)
               : next.records.write(records_within(kept, commit.records), *next.disk, budget, batch);
    reschedule(commit.old_expiries, commit.records, next, batch);
    log_removals(commit.removals, next, batch);
    keep_receipts(commit.receipts, commit.time, next, batch);
    if (commit.settings) (*this)(ChangeSettings{*commit.settings});
    save_counters(next.keyspace(), counters, batch);
    const std::uint64_t unflushed = 1 + commit.entry.apply(next, index::InsertMode::all_new);
    backlog.unflushed += unflushed;
    backlog.uncompacted += commit.erased_bytes;
    backlog.last_commit = Backlog::Clock::now();
    backlog.last_commit_records = commit.records.size();
    batch.bytes_to_follow = budget.deltas + unflushed;
    if (!deletes) return;
    batch.claim = Claim::upkeep;
    backlog.by_deletes += batch.bytes() + unflushed;
    batch.bytes_to_follow += batch.bytes() + unflushed;  // for the compaction that gives the space back
  }
  void operator()(const ReplayJournal& edit) {
    if (backlog.unflushed == 0) backlog.journal_start = counters.commits;
    const std::uint64_t before = backlog.unflushed;
    const CommitNumber first = std::exchange(edit.next, counters.commits);
    next.disk->scan(journal_table(next.keyspace()), first, [&](std::uint64_t commit, std::string_view entry) {
      if (backlog.unflushed - before > edit.bytes) {
        edit.next = CommitNumber(commit);
        return false;
      }
      backlog.journal_start = std::min(backlog.journal_start, CommitNumber(commit));
      backlog.unflushed += 1 + JournalEntry::decode(entry).apply(next, index::InsertMode::unknown);
      return true;
    });
  }
  void operator()(const CopyRemovals& edit) {
    batch.put(removals_table(next.keyspace()), edit.last, edit.row);
  }
  void operator()(const AdoptFeed& edit) {
    // After lost writes, the original's counters may be older than its records.
    counters.next_seq = std::max(counters.next_seq, edit.original.next_seq);
    counters.assigned_ids = edit.original.assigned_ids;
    counters.unusual_columns = edit.original.unusual_columns;
    counters.removals = edit.original.removals;
    counters.feed_start = edit.original.feed_start;
    save_counters(next.keyspace(), counters, batch);
    redefine().uid = edit.uid;
  }

  void operator()(SaveDefinition /*edit*/) { redefine(); }
  void operator()(const ChangeSettings& edit) {
    if (next.settings().algorithm != edit.settings.algorithm) redefine().planned_for = 0;
    redefine().settings = edit.settings;
  }
  void operator()(const TakePlaceOf& edit) {
    DCHECK(next.definition->name.empty());
    erase_collection(listing_of(edit.old), batch);
    redefine().name = edit.old.name;
  }

  void operator()(const TakeStep& edit) {
    take_step(edit.step, shared, next, [this]() -> Definition& { return redefine(); }, batch);
  }
  // Its postings go into the journal, as if they were added again. That carries them through a restart.
  void commit_step(const BuildStep& step) {
    const auto* fill = std::get_if<FillIndex>(&step);
    const JournalEntry entry{.added = fill != nullptr ? fill->postings : index::Postings()};
    batch.put(journal_table(next.keyspace()), counters.commits++, entry.encode());
    save_counters(next.keyspace(), counters, batch);
    ++backlog.unflushed;
    (*this)(TakeStep{step});
  }

  void operator()(const SetHoldings& edit) {
    batch.claim = Claim::upkeep;
    next.holdings = edit.holdings;
    save_holdings(next.keyspace(), next.holdings, batch);
  }
  void operator()(const AddPiece& edit) {
    next.records.write(edit.records, *next.disk, budget, batch);
    const std::vector<const index::Table*> tables = next.tables();
    for (const auto& [place, run] : edit.runs) {
      index::Table& table = *next.find_table(tables.at(place)->id());
      table.apply(run, index::InsertMode::unknown);
      backlog.unflushed += index::Block::bytes_for(run.count, table.shape(), 0);
    }
  }
  void operator()(const PurgeRanges& edit) {
    batch.claim = Claim::upkeep;
    if (edit.table == record_pages_table(next.keyspace())) return purge_records(edit);
    index::Table* table = next.find_table(edit.table);
    if (table == nullptr) return edit.next.reset();
    backlog.uncompacted +=
        purge_ranges(*table, next.cut_of(*table), next.holdings, edit.next, edit.bytes, budget, batch);
  }
  void purge_records(const PurgeRanges& edit) {
    std::size_t& number = edit.next.value();
    for (std::size_t bytes = 0; number < next.records.ranges().size(); ++number) {
      const std::uint64_t stored = next.records.ranges()[number].bytes;
      if (stored == 0 || !next.holdings.stale[slice_of_range(number)]) continue;
      if (std::exchange(bytes, bytes + stored) >= edit.bytes) return;
      std::vector<StoredRecord> erased(kRangeRecords);
      for (std::size_t i = 0; i < erased.size(); ++i) erased[i].seq = Seq(number * kRangeRecords + i);
      next.records.write(erased, *next.disk, budget, batch);
      backlog.uncompacted += stored;
    }
    edit.next.reset();
  }

  void operator()(const FlushRanges& edit) {
    batch.claim = Claim::upkeep;
    index::Table* table = next.find_table(edit.table);
    edit.next = table == nullptr
                    ? std::nullopt
                    : flush_ranges(*table, next.holdings, edit.next.value(), edit.bytes, budget, batch);
  }
  void operator()(const TrimJournal& edit) {
    DCHECK(edit.end <= counters.commits && edit.bytes <= backlog.unflushed);
    batch.claim = Claim::upkeep;
    while (backlog.journal_start < edit.end)
      batch.erase(journal_table(next.keyspace()), backlog.journal_start++);
    backlog.unflushed -= edit.bytes;
    next.range_lists.reset();  // older versions keep the lists that the flush has replaced, and their charge
    save_uncompacted(next.keyspace(), backlog.uncompacted, batch);
  }
  void operator()(const FinishCompaction& edit) {
    DCHECK(edit.before.by_deletes <= backlog.by_deletes && edit.before.uncompacted <= backlog.uncompacted);
    batch.claim = Claim::upkeep;
    backlog.by_deletes -= edit.before.by_deletes;
    backlog.uncompacted -= edit.before.uncompacted;
    save_uncompacted(next.keyspace(), backlog.uncompacted, batch);
  }
  // One byte keeps the compaction due, and is too little to hold a delete up.
  void operator()(DeferCompaction /*edit*/) { backlog.by_deletes = 1; }
  void operator()(RenewView /*edit*/) {}

  // The generations were listed before the replicas were read, so one that still holds held throughout.
  void operator()(const AddReplicas& edit) {
    for (const auto& [listed, block, records, partition] : edit.replicas) {
      if (Partitions* partitions = partitions_in(next, listed.table_id)) {
        partitions->set_replica(listed.number, partition);
      } else if (listed.table_id == record_pages_table(next.keyspace())) {
        if (next.records.ranges()[listed.number].generation != listed.generation) continue;
        next.records.edit_range(listed.number) = records;
      } else {
        index::Table* table = next.find_table(listed.table_id);
        if (table == nullptr || table->ranges()[listed.number].generation != listed.generation) continue;
        index::KeyRange& range = table->edit_range(listed.number);
        range.stored = block.run().count;
        range.replica = block;
        range.replicated = true;
      }
      edit.added += listed.bytes;
      ++budget.replicas_made;
    }
  }
  void operator()(const DropReplicas& edit) {
    for (const RangeStatus& listed : edit.ranges)
      budget.replicas_dropped += drop_replica(listed, next) ? 1 : 0;
  }
};

}  // namespace

void apply_edit(const Edit& edit, SharedResources& shared, Version& next, Batch& batch) {
  Editor editor{shared, next, batch};
  std::visit(editor, edit);
  charge_range_lists(next);
  if (!editor.changed_definition) return;
  next.definition = shared_copy(*next.definition, *next.budget);
  // A collection without a name stays out of the catalog, so that after a crash opening clears it away.
  if (!next.definition->name.empty()) save_definition(*next.definition, batch);
}

}  // namespace nearjoin::storage
