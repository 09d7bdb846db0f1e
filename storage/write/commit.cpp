#include "storage/write/commit.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "index/search/distinct.h"
#include "index/strings.h"
#include "storage/catalog.h"
#include "storage/directories.h"
#include "storage/read/answers.h"
#include "storage/records/removals.h"
#include "storage/write/node_table.h"

namespace nearjoin {
namespace {

constexpr std::size_t kBytesForAHit = 64;  // old records share the hits' memory
constexpr std::uint32_t kNone = ~std::uint32_t{0};

// An operation, with its id and value numbered, and then what came of it.
struct Step {
  std::uint32_t id = kNone;
  std::uint32_t value = kNone;  // none if it needs no join
  Fate fate = Fate::stored;
  std::uint32_t match_count = 0;
  std::uint64_t total = 0;
};

// The record that an id stands for as the commit goes on.
struct Holder {
  StoredRecord stored;
  std::uint32_t node = kNone;
  std::uint32_t uses = 0;
};

bool has_same_value(const StoredRecord& stored, const Record& record) {
  return stored.exists() && stored.record.value == record.value && stored.record.original == record.original;
}

class Commit {
 public:
  Commit(std::shared_ptr<const Version> version, std::span<const Operation> operations)
      : version_(std::move(version)),
        operations_(operations),
        traffic_(operations.front().request->traffic),
        counters_(version_->counters),
        steps_(operations.size()) {}

  PacedBatches::Done decide(std::size_t most_hits) {
    if (counters_.next_seq + 2 * operations_.size() >= kNoSeq) {
      throw Error(ErrorCode::conflict,
                  "this collection has used up its writes; copy its records to a new one");
    }
    while (!look_up_ids(most_hits)) {
    }
    join_values(most_hits);
    born_.reserve(operations_.size());
    std::size_t done = 0;
    for (; done < operations_.size() && matches_.size() < most_hits; ++done) {
      operations_[done].deletes ? take_delete(steps_[done]) : take_row(operations_[done], steps_[done]);
    }
    operations_ = operations_.first(done);
    return {done, std::max({nodes_->hits(), matches_.size(), before_.disk_bytes / kBytesForAHit})};
  }

  void write(State& state, Sync sync) {
    DirectoryChanges directories;
    std::vector<Seq> removed;
    const std::vector<StoredRecord> changes = record_changes(directories, removed);
    if (changes.empty()) return;

    JournalEntry entry;
    nodes_->write_changes(directories, entry);
    counters_.nodes += entry.added.refs.size() - entry.erased.refs.size();
    GroupEditor groups(*version_, traffic_, directories, counters_);
    if (!removed.empty()) groups.remove(removed, nodes_->gone_nodes());
    groups.join(nodes_->joiners());
    nodes_.reset();
    entry.set_directories(directories);

    std::size_t unflushed = 0;
    state.update(sync, [&](Version& next, Batch& batch) {
      next.counters = counters_;
      next.records.write(changes, *next.disk, state.shared.budget, batch);
      log_removals(removals_, next, batch);
      batch.put(journal_space(next.owner()), next.counters.commits++, entry.encode());
      save_counters(next.owner(), next.counters, batch);
      unflushed = 1 + entry.apply(next, Novelty::all_new);
    });
    state.add_unflushed(unflushed);
    state.uncompacted += before_.disk_bytes;  // stands for the large bodies that were erased
    state.last_commit = State::Clock::now();
  }

  void report() const {
    const bool ids_only = std::all_of(operations_.begin(), operations_.end(), [](const Operation& operation) {
      return operation.request->options.ids_only;
    });
    MatchReader reader(*version_, matches_, ids_only ? Detail::id : Detail::whole, traffic_, born_);
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const Operation& operation = operations_[i];
      const Step& step = steps_[i];
      WriteRequest& request = *operation.request;
      if (operation.deletes) {
        request.deleted += step.fate == Fate::stored ? 1 : 0;
        continue;
      }
      StoreCounts& counts = request.counts;
      ++(step.fate == Fate::stored      ? counts.stored
         : step.fate == Fate::unchanged ? counts.unchanged
                                        : counts.skipped);
      counts.empty += operation.record.value.empty() ? 1 : 0;
      counts.matched += step.total > 0 ? 1 : 0;
      if (request.options.report == Report::none ||
          (request.options.report == Report::matched && step.total == 0)) {
        continue;
      }
      const std::string_view id = step.fate == Fate::skipped ? operation.record.id : ids_->strings()[step.id];
      const Outcome outcome{operation.line, id, step.fate, {reader.next(step.match_count), step.total}};
      try {
        if (!request.failure) (*request.sink)(outcome);
      } catch (...) {
        request.failure = std::current_exception();
      }
    }
  }

 private:
  // False if an id that it assigned turned out to be taken.
  bool look_up_ids(std::size_t most_hits) {
    assigned_.clear();
    for (const Operation& operation : operations_) {
      if (!operation.record.id.empty() || operation.deletes) continue;
      std::array<char, 32> text{};
      const char* end = fmt::format_to(text.data(), FMT_COMPILE("{:06x}-{}"),
                                       version_->definition->uid & 0xffffff, ++counters_.assigned_ids);
      assigned_.push_back({text.data(), end});
    }
    ids_.emplace(operations_.size());
    std::size_t next_assigned = 0;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const Operation& operation = operations_[i];
      const bool assigned = operation.record.id.empty() && !operation.deletes;
      steps_[i].id = ids_->number(assigned ? assigned_[next_assigned++] : operation.record.id);
    }
    before_ = find_by_id(*version_, ids_->strings(), traffic_,
                         std::min(most_hits, ~std::size_t{0} / kBytesForAHit) * kBytesForAHit);
    holders_.assign(ids_->size(), {});
    for (const Step& step : steps_) ++holders_[step.id].uses;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (!operations_[i].record.id.empty() || operations_[i].deletes) continue;
      if (holders_[steps_[i].id].uses > 1 || before_[steps_[i].id].exists()) return false;
    }
    return true;
  }

  void join_values(std::size_t most_hits) {
    Distinct values(operations_.size());
    std::vector<StoredRecord> leaving;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const Record& record = operations_[i].record;
      const StoredRecord& before = before_[steps_[i].id];
      const bool stays =
          !operations_[i].deletes && holders_[steps_[i].id].uses == 1 && has_same_value(before, record);
      if (stays) continue;
      if (before.exists()) leaving.push_back(before);
      if (!record.value.empty()) steps_[i].value = values.number(record.value);
    }
    nodes_.emplace(*version_, values.strings(), leaving, traffic_, most_hits);
    for (std::size_t id = 0; id < holders_.size(); ++id) holders_[id].stored = before_[id];
  }

  std::uint32_t node_of(const Holder& holder) const {
    if (!holder.stored.exists() || holder.stored.record.value.empty()) return kNone;
    return holder.node != kNone ? holder.node : nodes_->number_of(holder.stored.node);
  }

  void take_row(const Operation& operation, Step& step) {
    Holder& holder = holders_[step.id];
    const StoreOptions& options = operation.request->options;
    if (has_same_value(holder.stored, operation.record)) {
      step.fate = Fate::unchanged;
      if (!operation.record.meta.empty()) holder.stored.record.meta = operation.record.meta;
      return;
    }
    if (step.value != kNone) {
      const std::size_t before = matches_.size();
      step.total = nodes_->match(step.value, holder.stored.seq, node_of(holder),
                                 options.report == Report::none ? 0 : options.limit, matches_);
      step.match_count = matches_.size() - before;
    }
    if (options.skip_matching && step.total > 0) {
      step.fate = Fate::skipped;
      return;
    }

    if (holder.stored.exists()) remove(holder);
    Record record = operation.record;
    record.id = ids_->strings()[step.id];
    const Seq seq = take_seq(record);
    holder.stored = {record, seq, step.value == kNone ? seq : nodes_->add(step.value, seq)};
    holder.node = step.value;
    ++counters_.records;
  }

  void take_delete(Step& step) {
    Holder& holder = holders_[step.id];
    step.fate = holder.stored.exists() ? Fate::stored : Fate::unchanged;
    if (holder.stored.exists()) remove(holder);
  }

  void remove(Holder& holder) {
    if (const std::uint32_t node = node_of(holder); node != kNone) nodes_->remove(node, holder.stored.seq);
    // Nobody has seen a record of this same commit, so the feed need not take it back.
    if (holder.stored.seq < version_->counters.next_seq)
      removals_.push_back({take_seq({}), holder.stored.record.id});
    holder.stored = {};
    --counters_.records;
  }

  Seq take_seq(const Record& record) {
    born_.push_back(record);
    return counters_.next_seq++;
  }

  // The net change to each id, in order of seq.
  std::vector<StoredRecord> record_changes(DirectoryChanges& directories, std::vector<Seq>& removed) const {
    std::vector<StoredRecord> changes;
    changes.reserve(holders_.size());
    for (std::size_t id = 0; id < holders_.size(); ++id) {
      const StoredRecord& before = before_[id];
      const StoredRecord& after = holders_[id].stored;
      if (before.seq == after.seq) {
        if (before.record.meta != after.record.meta) changes.push_back(after);
        continue;
      }
      const std::uint64_t hash = hash_bytes(ids_->strings()[id]);
      if (before.exists()) {
        changes.push_back({.seq = before.seq});
        directories[kIds].erase(hash, before.seq);
        removed.push_back(before.seq);
      }
      if (after.exists()) {
        changes.push_back(after);
        directories[kIds].put(hash, after.seq);
      }
    }
    const auto older = [](const StoredRecord& a, const StoredRecord& b) { return a.seq < b.seq; };
    if (!std::is_sorted(changes.begin(), changes.end(), older))
      std::sort(changes.begin(), changes.end(), older);
    return changes;
  }

  std::shared_ptr<const Version> version_;
  std::span<const Operation> operations_;
  Traffic traffic_;
  Counters counters_;
  std::vector<Step> steps_;
  Strings assigned_;
  std::optional<Distinct> ids_;
  FetchedRecords before_;        // for each id
  std::vector<Holder> holders_;  // likewise
  std::optional<NodeTable> nodes_;
  std::vector<Record> born_;  // for each seq taken
  std::vector<Removal> removals_;
  std::vector<Hit> matches_;  // of one step after another
};

}  // namespace

PacedBatches::Done commit(State& state, std::span<const Operation> operations, std::size_t most_hits,
                          Sync sync) {
  Commit commit(state.current(), operations);
  const PacedBatches::Done done = commit.decide(most_hits);
  commit.write(state, sync);
  commit.report();
  return done;
}

}  // namespace nearjoin
