#include "storage/write/commit.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/distinct.h"
#include "base/hashing.h"
#include "base/strings.h"
#include "storage/directories.h"
#include "storage/read/match_reader.h"
#include "storage/write/links.h"
#include "storage/write/node_table.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};
constexpr Seq kTakenBack = kNoSeq;  // as the node of a record that the commit has removed

// An operation, with its id and value numbered, and then what came of it.
struct Step {
  std::uint32_t id = kNone;
  std::uint32_t value = kNone;  // none if it needs no join
  WriteResult result = WriteResult::stored;
  bool replaces = false;
  std::uint32_t match_count = 0;
  std::uint64_t total = 0;
};

// An id, as the commit goes on.
struct IdState {
  Seq seq = kNoSeq;  // of the record that it stands for
  std::uint32_t record =
      kNone;                    // that record's position in changes_.records if it is new, or else in edited_
  std::uint32_t known = kNone;  // the position in known_ of the record that it stood for before the commit
  std::uint32_t node = kNone;
  bool is_repeated = false;
  bool was_deleted = false;  // so that its links are gone, even if it comes back
};

bool deletes(const Operation& operation) { return operation.action == Action::remove; }

bool needs_an_id(const Operation& operation) { return operation.record.id.empty() && !deletes(operation); }

bool has_same_value(const StoredRecord& stored, const index::Record& record) {
  return stored.record.value == record.value && stored.record.original == record.original;
}

class Commit {
 public:
  Commit(std::shared_ptr<const Version> version, std::span<const Operation> operations)
      : version_(std::move(version)),
        operations_(operations),
        cache_(operations.front().request->cache),
        changes_(*version_),
        steps_(operations.size()) {}

  index::PacedBatches::Done decide(std::size_t most_hits) {
    require_seqs(counters_, 2 * operations_.size());
    while (!look_up_ids(most_hits)) {
    }
    join_values(most_hits);
    born_.reserve(operations_.size());
    changes_.records.reserve(operations_.size() + known_.positions.size());
    std::size_t done = 0;
    for (; done < operations_.size() && matches_.size() < most_hits; ++done) {
      deletes(operations_[done]) ? take_delete(steps_[done]) : take_row(done);
    }
    operations_ = operations_.first(done);
    return {done, std::max({nodes_->hits(), matches_.size(), known_.found.disk_bytes / kHitBytes})};
  }

  void write(CollectionState& state, Sync sync) {
    note_record_changes();
    if (changes_.records.empty()) return;
    JournalEntry& entry = changes_.entry;
    nodes_->write_changes(changes_.directories, entry);
    counters_.nodes += entry.added.refs.size() - entry.erased.refs.size();

    GroupEditor groups(*version_, cache_, changes_.directories, counters_);
    const std::vector<Link> cut = links_of(*version_, changes_.removed, cache_);
    cut_links(cut, changes_);
    if (!changes_.removed.empty()) groups.remove(changes_.removed, nodes_->gone_nodes(), cut);
    const std::vector<Link> kept = links_of_replacements(cut);
    add_links(kept, changes_);
    const bool has_partitions = version_->partitions || version_->next_marks;
    groups.join(nodes_->joiners(has_partitions ? &changes_.with_other_neighbours : nullptr), kept);
    nodes_.reset();

    publish(state, changes_, sync);
    state.uncompacted += known_.found.disk_bytes;  // stands for the large bodies that were erased
  }

  void report() const {
    const bool ids_only = std::all_of(operations_.begin(), operations_.end(), [](const Operation& operation) {
      return operation.request->options.ids_only;
    });
    MatchReader reader(*version_, matches_, ids_only ? Detail::id : Detail::whole, cache_,
                       [&](std::size_t i) { return record_of(born_[i]); });
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const Operation& operation = operations_[i];
      const Step& step = steps_[i];
      WriteRequest& request = *operation.request;
      if (deletes(operation)) {
        request.changed += step.result == WriteResult::stored ? 1 : 0;
        continue;
      }
      StoreCounts& counts = request.counts;
      ++(step.result == WriteResult::stored      ? counts.stored
         : step.result == WriteResult::unchanged ? counts.unchanged
                                                 : counts.skipped);
      counts.replaced += step.replaces ? 1 : 0;
      counts.empty += operation.record.value.empty() ? 1 : 0;
      counts.matched += step.total > 0 ? 1 : 0;
      if (request.options.report == Report::none ||
          (request.options.report == Report::matched && step.total == 0)) {
        continue;
      }
      const std::string_view id =
          step.result == WriteResult::skipped ? operation.record.id : ids_->strings()[step.id];
      const Outcome outcome{operation.line, id, step.result,
                            reader.next_answer(step.match_count, step.total)};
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
      if (!needs_an_id(operation)) continue;
      std::array<char, 32> text{};
      const char* end = fmt::format_to(text.data(), FMT_COMPILE("{:06x}-{}"),
                                       version_->definition->uid & 0xffffff, ++counters_.assigned_ids);
      assigned_.push_back({text.data(), end});
    }
    std::vector<std::string_view> ids(operations_.size());
    std::size_t next_assigned = 0;
    for (std::size_t i = 0; i < ids.size(); ++i)
      ids[i] = needs_an_id(operations_[i]) ? assigned_[next_assigned++] : operations_[i].record.id;
    id_hashes_ = hash_each(ids);
    const std::vector<std::uint32_t> numbers = ids_.emplace(ids.size()).number_all(ids, id_hashes_);
    holders_.assign(ids_->size(), {});
    for (std::size_t i = 0, seen = 0; i < ids.size(); ++i) {
      steps_[i].id = numbers[i];
      if (numbers[i] < seen) {
        holders_[numbers[i]].is_repeated = true;
      } else {
        id_hashes_[seen++] = id_hashes_[i];
      }
    }
    id_hashes_.resize(holders_.size());

    known_ = find_known_ids(*version_, ids_->strings(), id_hashes_, cache_, bytes_for_hits(most_hits));
    edited_ = known_.found.records;
    for (std::uint32_t i = 0; i < edited_.size(); ++i) {
      IdState& holder = holders_[known_.positions[i]];
      holder.seq = edited_[i].seq;
      holder.record = holder.known = i;
    }
    for (std::size_t i = 0; i < operations_.size() && !assigned_.empty(); ++i) {
      const IdState& holder = holders_[steps_[i].id];
      if (needs_an_id(operations_[i]) && (holder.is_repeated || holder.known != kNone)) return false;
    }
    return true;
  }

  void join_values(std::size_t most_hits) {
    std::vector<std::string_view> values;
    std::vector<StoredRecord> leaving;
    values.reserve(operations_.size());
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const index::Record& record = operations_[i].record;
      if (const IdState& holder = holders_[steps_[i].id]; holder.known != kNone) {
        const StoredRecord& before = known_.found[holder.known];
        if (!deletes(operations_[i]) && !holder.is_repeated && has_same_value(before, record)) continue;
        leaving.push_back(before);
      }
      if (record.value.empty()) continue;
      steps_[i].value = values.size();
      values.push_back(record.value);
    }
    Distinct distinct(values.size());
    const std::vector<std::uint32_t> numbers = distinct.number_all(values, hash_each(values));
    for (Step& step : steps_) step.value = step.value == kNone ? kNone : numbers[step.value];
    nodes_.emplace(*version_, distinct.strings(), leaving, cache_, most_hits);
  }

  // What an operation stores.
  index::Record record_of(std::size_t operation) const {
    index::Record record = operations_[operation].record;
    if (record.id.empty()) record.id = ids_->strings()[steps_[operation].id];
    return record;
  }

  // Of a holder that has a record.
  bool is_new(const IdState& holder) const {
    return holder.known == kNone || holder.seq != edited_[holder.known].seq;
  }
  StoredRecord& held_by(const IdState& holder) {
    return (is_new(holder) ? changes_.records : edited_)[holder.record];
  }

  std::uint32_t node_of(const IdState& holder) {
    if (holder.seq == kNoSeq || held_by(holder).record.value.empty()) return kNone;
    return holder.node != kNone ? holder.node : nodes_->number_of(held_by(holder).node);
  }

  void take_row(std::size_t number) {
    const Operation& operation = operations_[number];
    Step& step = steps_[number];
    IdState& holder = holders_[step.id];
    const StoreOptions& options = operation.request->options;
    if (holder.seq != kNoSeq && has_same_value(held_by(holder), operation.record)) {
      step.result = WriteResult::unchanged;
      if (!operation.record.meta.empty()) held_by(holder).record.meta = operation.record.meta;
      return;
    }
    if (step.value != kNone) {
      const std::size_t before = matches_.size();
      step.total = nodes_->match(step.value, holder.seq, node_of(holder),
                                 options.report == Report::none ? 0 : options.limit, matches_);
      step.match_count = matches_.size() - before;
    }
    if (options.skip_matching && step.total > 0) {
      step.result = WriteResult::skipped;
      return;
    }

    step.replaces = holder.seq != kNoSeq;
    if (step.replaces) remove(holder);
    if (options.lines_are_seqs) counters_.next_seq = operation.line;
    const Seq seq = take_seq(number);
    holder.seq = seq;
    holder.record = changes_.records.size();
    holder.node = step.value;
    changes_.records.push_back(
        {record_of(number), seq, step.value == kNone ? seq : nodes_->add(step.value, seq)});
    ++counters_.records;
  }

  void take_delete(Step& step) {
    IdState& holder = holders_[step.id];
    step.result = holder.seq != kNoSeq ? WriteResult::stored : WriteResult::unchanged;
    holder.was_deleted = true;
    if (holder.seq != kNoSeq) remove(holder);
  }

  void remove(IdState& holder) {
    if (const std::uint32_t node = node_of(holder); node != kNone) nodes_->remove(node, holder.seq);
    // Nobody has seen a record of this same commit, so the feed need not take it back.
    if (!is_new(holder)) changes_.removals.push_back({take_seq(kNone), held_by(holder).record.id});
    takes_back_own_ |= is_new(holder);
    held_by(holder).node = kTakenBack;
    holder.seq = kNoSeq;
    --counters_.records;
  }

  Seq take_seq(std::uint32_t operation) {
    born_.push_back(operation);
    return counters_.next_seq++;
  }

  // The net change to each id, in order of seq.
  void note_record_changes() {
    std::vector<StoredRecord> to_known;
    index::Entries& ids = changes_.directories[kIds];
    ids.reserve_more(changes_.records.size());
    for (std::size_t id = 0; id < holders_.size(); ++id) {
      const IdState& holder = holders_[id];
      if (holder.known != kNone) {
        const StoredRecord& before = known_.found[holder.known];
        if (before.seq == holder.seq) {
          if (before.record.meta != edited_[holder.known].record.meta)
            to_known.push_back(edited_[holder.known]);
          continue;
        }
        to_known.push_back({.seq = before.seq});
        ids.erase(id_hashes_[id], before.seq);
        changes_.removed.push_back(before.seq);
      }
      if (holder.seq != kNoSeq) ids.put(id_hashes_[id], holder.seq);
    }
    std::ranges::sort(to_known, {}, &StoredRecord::seq);
    if (takes_back_own_)
      std::erase_if(changes_.records, [](const StoredRecord& stored) { return stored.node == kTakenBack; });
    changes_.records.insert(changes_.records.begin(), to_known.begin(), to_known.end());
  }

  // A record's links pass to the one that replaces it.
  std::vector<Link> links_of_replacements(std::span<const Link> cut) const {
    if (cut.empty()) return {};
    boost::unordered_flat_map<Seq, Seq> heirs;
    for (const IdState& holder : holders_) {
      if (holder.known != kNone)
        heirs.emplace(known_.found[holder.known].seq, holder.was_deleted ? kNoSeq : holder.seq);
    }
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
  index::CachePolicy cache_;
  CommitChanges changes_;
  Counters& counters_ = changes_.counters;
  std::vector<Step> steps_;
  Strings assigned_;
  std::optional<Distinct> ids_;
  std::vector<std::uint64_t> id_hashes_;  // for each id
  std::vector<IdState> holders_;          // likewise
  KnownIds known_;
  std::vector<StoredRecord> edited_;  // the known records, as the commit goes on
  std::optional<NodeTable> nodes_;
  std::vector<std::uint32_t> born_;  // for each seq taken, the operation that stored a record under it
  bool takes_back_own_ = false;      // a record that this commit has stored
  std::vector<index::Hit> matches_;  // of one step after another
};

}  // namespace

index::PacedBatches::Done commit(CollectionState& state, std::span<const Operation> operations,
                                 std::size_t most_hits, Sync sync) {
  Commit commit(state.current(), operations);
  const index::PacedBatches::Done done = commit.decide(most_hits);
  commit.write(state, sync);
  commit.report();
  return done;
}

}  // namespace nearjoin::storage
