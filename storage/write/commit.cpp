#include "storage/write/commit.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "index/hashing.h"
#include "index/search/distinct.h"
#include "index/strings.h"
#include "storage/directories.h"
#include "storage/read/match_reader.h"
#include "storage/write/links.h"
#include "storage/write/node_table.h"

namespace nearjoin {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};
constexpr std::size_t kAhead = 12;  // operations, to prefetch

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
  bool was_deleted = false;  // so that its links are gone, even if it comes back
};

bool deletes(const Operation& operation) { return operation.action == Action::remove; }

bool has_same_value(const StoredRecord& stored, const Record& record) {
  return stored.exists() && stored.record.value == record.value && stored.record.original == record.original;
}

class Commit {
 public:
  Commit(std::shared_ptr<const Version> version, std::span<const Operation> operations)
      : version_(std::move(version)),
        operations_(operations),
        traffic_(operations.front().request->traffic),
        changes_(*version_),
        steps_(operations.size()) {}

  PacedBatches::Done decide(std::size_t most_hits) {
    require_seqs(counters_, 2 * operations_.size());
    while (!look_up_ids(most_hits)) {
    }
    join_values(most_hits);
    born_.reserve(operations_.size());
    std::size_t done = 0;
    for (; done < operations_.size() && matches_.size() < most_hits; ++done) {
      deletes(operations_[done]) ? take_delete(steps_[done]) : take_row(operations_[done], steps_[done]);
    }
    operations_ = operations_.first(done);
    return {done, std::max({nodes_->hits(), matches_.size(), before_.disk_bytes / kHitBytes})};
  }

  void write(CollectionState& state, Sync sync) {
    note_record_changes();
    if (changes_.records.empty()) return;
    JournalEntry& entry = changes_.entry;
    nodes_->write_changes(changes_.directories, entry);
    counters_.nodes += entry.added.refs.size() - entry.erased.refs.size();

    GroupEditor groups(*version_, traffic_, changes_.directories, counters_);
    const std::vector<Link> cut = links_of(*version_, changes_.removed, traffic_);
    cut_links(cut, changes_);
    if (!changes_.removed.empty()) groups.remove(changes_.removed, nodes_->gone_nodes(), cut);
    const std::vector<Link> kept = links_of_replacements(cut);
    add_links(kept, changes_);
    const bool has_partitions = version_->partitions || version_->next_marks;
    groups.join(nodes_->joiners(has_partitions ? &changes_.with_other_neighbours : nullptr), kept);
    nodes_.reset();

    publish(state, changes_, sync);
    state.uncompacted += before_.disk_bytes;  // stands for the large bodies that were erased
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
      if (deletes(operation)) {
        request.changed += step.fate == Fate::stored ? 1 : 0;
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
      const Outcome outcome{operation.line, id, step.fate, reader.next_answer(step.match_count, step.total)};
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
      if (!operation.record.id.empty() || deletes(operation)) continue;
      std::array<char, 32> text{};
      const char* end = fmt::format_to(text.data(), FMT_COMPILE("{:06x}-{}"),
                                       version_->definition->uid & 0xffffff, ++counters_.assigned_ids);
      assigned_.push_back({text.data(), end});
    }
    ids_.emplace(operations_.size());
    std::size_t next_assigned = 0;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (i + kAhead < operations_.size()) ids_->prefetch(operations_[i + kAhead].record.id);
      const Operation& operation = operations_[i];
      const bool assigned = operation.record.id.empty() && !deletes(operation);
      steps_[i].id = ids_->number(assigned ? assigned_[next_assigned++] : operation.record.id);
    }
    before_ = find_by_id(*version_, ids_->strings(), traffic_, bytes_for_hits(most_hits));
    holders_.assign(ids_->size(), {});
    for (const Step& step : steps_) ++holders_[step.id].uses;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (!operations_[i].record.id.empty() || deletes(operations_[i])) continue;
      if (holders_[steps_[i].id].uses > 1 || before_[steps_[i].id].exists()) return false;
    }
    return true;
  }

  void join_values(std::size_t most_hits) {
    Distinct values(operations_.size());
    std::vector<StoredRecord> leaving;
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      if (i + kAhead < operations_.size()) values.prefetch(operations_[i + kAhead].record.value);
      const Record& record = operations_[i].record;
      const StoredRecord& before = before_[steps_[i].id];
      const bool stays =
          !deletes(operations_[i]) && holders_[steps_[i].id].uses == 1 && has_same_value(before, record);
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
    if (options.lines_are_seqs) counters_.next_seq = operation.line;
    const Seq seq = take_seq(record);
    holder.stored = {record, seq, step.value == kNone ? seq : nodes_->add(step.value, seq)};
    holder.node = step.value;
    ++counters_.records;
  }

  void take_delete(Step& step) {
    Holder& holder = holders_[step.id];
    step.fate = holder.stored.exists() ? Fate::stored : Fate::unchanged;
    holder.was_deleted = true;
    if (holder.stored.exists()) remove(holder);
  }

  void remove(Holder& holder) {
    if (const std::uint32_t node = node_of(holder); node != kNone) nodes_->remove(node, holder.stored.seq);
    // Nobody has seen a record of this same commit, so the feed need not take it back.
    if (holder.stored.seq < version_->counters.next_seq)
      changes_.removals.push_back({take_seq({}), holder.stored.record.id});
    holder.stored = {};
    --counters_.records;
  }

  Seq take_seq(const Record& record) {
    born_.push_back(record);
    return counters_.next_seq++;
  }

  // The net change to each id, in order of seq.
  void note_record_changes() {
    std::vector<StoredRecord>& changes = changes_.records;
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
        changes_.directories[kIds].erase(hash, before.seq);
        changes_.removed.push_back(before.seq);
      }
      if (after.exists()) {
        changes.push_back(after);
        changes_.directories[kIds].put(hash, after.seq);
      }
    }
    const auto older = [](const StoredRecord& a, const StoredRecord& b) { return a.seq < b.seq; };
    if (!std::is_sorted(changes.begin(), changes.end(), older))
      std::sort(changes.begin(), changes.end(), older);
  }

  // A record's links pass to the one that replaces it.
  std::vector<Link> links_of_replacements(std::span<const Link> cut) const {
    if (cut.empty()) return {};
    boost::unordered_flat_map<Seq, Seq> heirs;
    for (std::size_t id = 0; id < holders_.size(); ++id)
      heirs.emplace(before_[id].seq, holders_[id].was_deleted ? kNoSeq : holders_[id].stored.seq);
    const auto heir_of = [&](Seq seq) { return heirs.contains(seq) ? heirs.at(seq) : seq; };
    std::vector<Link> links;
    for (const auto [older, newer] : cut) {
      const Link link = Link::between(heir_of(older), heir_of(newer));
      if (link.newer != kNoSeq) links.push_back(link);
    }
    return links;
  }

  std::shared_ptr<const Version> version_;
  std::span<const Operation> operations_;
  Traffic traffic_;
  CommitChanges changes_;
  Counters& counters_ = changes_.counters;
  std::vector<Step> steps_;
  Strings assigned_;
  std::optional<Distinct> ids_;
  FetchedRecords before_;        // for each id
  std::vector<Holder> holders_;  // likewise
  std::optional<NodeTable> nodes_;
  std::vector<Record> born_;  // for each seq taken
  std::vector<Hit> matches_;  // of one step after another
};

}  // namespace

PacedBatches::Done commit(CollectionState& state, std::span<const Operation> operations,
                          std::size_t most_hits, Sync sync) {
  Commit commit(state.current(), operations);
  const PacedBatches::Done done = commit.decide(most_hits);
  commit.write(state, sync);
  commit.report();
  return done;
}

}  // namespace nearjoin
