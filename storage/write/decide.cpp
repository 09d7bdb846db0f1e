// Decides a batch of stores and deletes. The result must be as if the rows had come one at a time, but
// searching is fast only in bulk. So all the searching is done first, and the rows are then played through in
// memory:
//
// 1. look_up_ids() numbers the batch's ids, and finds the records that have them now.
// 2. join_values() joins the batch's distinct values with the index and with each other (distinct_values.h).
//    A large request has done the searching of these two steps for many batches at once (foresight.h).
// 3. take_row() and take_delete() go through the operations in order. They track which record each id stands
//    for and which records have each value, and so can tell a row's matches without another search.
// 4. finish() turns the state at the end into the net changes to records, indexes, links and groups. A record
//    that was stored and removed within the batch leaves no trace.
//
// Links and unlinks are simpler, and links.cpp decides them.

#include "storage/write/decide.h"

#include <algorithm>

#include "base/check.h"
#include "base/distinct.h"
#include "base/hashing.h"
#include "base/strings.h"
#include "index/join/self_join.h"
#include "storage/read/paged_matches.h"
#include "storage/state/secondary_indexes.h"
#include "storage/write/assigned_ids.h"
#include "storage/write/distinct_values.h"
#include "storage/write/foresight.h"
#include "storage/write/links.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint32_t kNone = ~std::uint32_t{0};
constexpr Seq kTakenBack = kNoSeq;  // as the value id of a record that the commit has removed

// A row that is alone in its commit holds so many matches at most. Any further ones are found as they are
// reported, since no smaller commit could be tried.
constexpr std::uint64_t kMostMatchesOfALoneRow = 256;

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
  Seq seq = kNoSeq;              // of the record that it stands for
  std::uint32_t record = kNone;  // its position in changes_.records if it is new, or else in edited_
  std::uint32_t known = kNone;   // the position in known_ of the record that it stood for before the commit
  std::uint32_t value = kNone;   // the number of its value, if the record is new
  bool is_repeated = false;
  bool was_deleted = false;  // so that its links are gone, even if it comes back
};

bool deletes(const Operation& operation) { return operation.action == Action::remove; }

bool needs_an_id(const Operation& operation) { return operation.record.id.empty() && !deletes(operation); }

bool has_same_value(const StoredRecord& stored, const index::Record& record) {
  return stored.record.value == record.value && stored.record.original == record.original;
}

class RecordDecider {
 public:
  RecordDecider(const Version& version, std::span<const Operation> operations, const QueryContext& context,
                UnixMillis now)
      : version_(version),
        operations_(operations),
        context_(context),
        now_(now),
        memory_(version, context),
        changes_(version),
        steps_(operations.size()),
        most_matches_(operations.size() == 1 ? kMostMatchesOfALoneRow : ~std::uint64_t{0}) {}

  void play() {
    changes_.require_seqs(2 * operations_.size());
    while (!look_up_ids()) {
    }
    join_values();
    stored_by_.reserve(operations_.size());
    changes_.records.reserve(operations_.size() + known_.positions.size());
    std::size_t done = 0;
    for (; done < operations_.size() && matches_.size() < context_.most_hits; ++done) {
      stop_if_cancelled();
      deletes(operations_[done]) ? take_delete(done) : take_row(done);
    }
    operations_ = operations_.first(done);
    hits_ = std::max({values_->hits(), matches_.size(), known_.found.disk_bytes / kHitBytes});
  }

  index::PacedBatches::Done done() const {
    return {operations_.size(), std::max(hits_, memory_.taken() / kHitBytes)};
  }

  std::optional<Commit> finish() {
    note_record_changes();
    if (changes_.records.empty()) return std::nullopt;
    values_->note_changes(changes_);
    take_memory_to_erase(changes_.entry.erased.values);

    GroupEditor groups(version_, context_, memory_, changes_);
    const std::vector<Link> cut = links_to_cut(version_, changes_.removed, context_, memory_);
    cut_links(cut, changes_);
    if (!changes_.removed.empty()) groups.remove(changes_.removed, values_->gone_values(), cut);
    const std::vector<Link> kept = links_of_replacements(cut);
    add_links(kept, changes_);
    groups.join(values_->joiners(changes_.values_with_gains), kept);
    values_.reset();
    return std::move(changes_).finish();
  }

  void report(StandIns* stand_ins) const {
    const bool ids_only = std::all_of(operations_.begin(), operations_.end(), [](const Operation& operation) {
      return operation.request->options.ids_only;
    });
    const Detail detail = ids_only ? Detail::id : Detail::as_sent;
    MatchReader reader(version_, matches_, detail, context_, [&](std::size_t i) {
      index::Record record = operations_[stored_by_[i]].record;
      complete(record, stored_by_[i]);
      return record;
    });
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const Operation& operation = operations_[i];
      const Step& step = steps_[i];
      WriteRequest& request = listener_for(*operation.request, stand_ins);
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
      const std::uint64_t listed = std::min(step.total, request.options.limit);
      std::optional<PagedMatches> paged;
      if (listed > step.match_count) {
        const Seq replaced = known_.positions.empty() ? kNoSeq : known_.found[0].seq;
        paged.emplace(version_,
                      PagedMatches::Query{operation.record.value, version_.settings().threshold, replaced},
                      listed, detail, context_);
      }
      const Outcome outcome{operation.line, id, step.result,
                            paged ? index::Answer{*paged, 0, listed, step.total}
                                  : reader.next_answer(step.match_count, step.total),
                            operation.record.value};
      try {
        if (!request.failure) (*request.sink)(outcome);
      } catch (...) {
        request.failure = std::current_exception();
      }
    }
  }

 private:
  // Returns false if an id that it assigned turned out to be taken.
  bool look_up_ids() {
    assigned_.clear();
    for (const Operation& operation : operations_) {
      if (needs_an_id(operation)) add_assigned_id(*version_.definition, ++counters_.assigned_ids, assigned_);
    }
    std::vector<std::string_view> ids(operations_.size());
    std::size_t next_assigned = 0;
    for (std::size_t i = 0; i < ids.size(); ++i)
      ids[i] = needs_an_id(operations_[i]) ? assigned_[next_assigned++] : operations_[i].record.id;
    id_hashes_ = hash_each(ids);
    const std::vector<std::uint32_t> numbers = ids_.emplace(ids.size()).number_all(ids, id_hashes_);
    id_states_.assign(ids_->size(), {});
    for (std::size_t i = 0, seen = 0; i < ids.size(); ++i) {
      steps_[i].id = numbers[i];
      if (numbers[i] < seen) {
        id_states_[numbers[i]].is_repeated = true;
      } else {
        id_hashes_[seen++] = id_hashes_[i];
      }
    }
    id_hashes_.resize(id_states_.size());

    known_ = find_known_ids(version_, ids_->strings(), id_hashes_, context_);
    edited_ = known_.found.records;
    for (std::uint32_t i = 0; i < edited_.size(); ++i) {
      IdState& id_state = id_states_[known_.positions[i]];
      id_state.seq = edited_[i].seq;
      id_state.record = id_state.known = i;
    }
    for (std::size_t i = 0; i < operations_.size() && !assigned_.empty(); ++i) {
      const IdState& id_state = id_states_[steps_[i].id];
      if (needs_an_id(operations_[i]) && (id_state.is_repeated || id_state.known != kNone)) return false;
    }
    return true;
  }

  void join_values() {
    std::vector<std::string_view> values;
    std::vector<StoredRecord> leaving;
    std::uint64_t limit = 0;
    values.reserve(operations_.size());
    for (std::size_t i = 0; i < operations_.size(); ++i) {
      const index::Record& record = operations_[i].record;
      if (const IdState& id_state = id_states_[steps_[i].id]; id_state.known != kNone) {
        const StoredRecord& before = known_.found[id_state.known];
        if (!deletes(operations_[i]) && !id_state.is_repeated && has_same_value(before, record)) continue;
        leaving.push_back(before);
      }
      if (record.value.empty()) continue;
      limit = std::max(limit, limit_of(operations_[i]));
      steps_[i].value = values.size();
      values.push_back(record.value);
    }
    Distinct distinct(values.size(), version_.settings().metric->is_solitary);
    const std::vector<std::uint32_t> numbers = distinct.number_all(values, hash_each(values));
    for (Step& step : steps_) step.value = step.value == kNone ? kNone : numbers[step.value];
    const DistinctValues::Join join = [&](index::HitPool& pool) { find_hits(distinct.strings(), pool); };
    values_.emplace(version_, distinct.strings(), join, leaving, limit, context_, memory_);
  }

  void find_hits(index::ValueSpan values, index::HitPool& pool) const {
    const Foresight* foresight = foresight_for(operations_);
    if (foresight == nullptr) {
      version_.search(values, version_.settings().threshold, context_, pool);
      return index::add_self_join(version_.settings(), values, kFirstOwnValue, pool);
    }
    std::vector<std::uint32_t> rows(values.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].value != kNone) rows[steps_[i].value] = operations_[i].row;
    }
    foresight->add_hits(values, rows, pool);
  }

  std::uint64_t limit_of(const Operation& operation) const {
    const StoreOptions& options = operation.request->options;
    return options.report == Report::none ? 0 : std::min(options.limit, most_matches_);
  }

  UnixMillis expiry_of(const Operation& operation) const {
    const StoreOptions& options = operation.request->options;
    if (options.expiries != nullptr) return operation.record.expires_at;
    return expiry_after(options.ttl.value_or(version_.settings().ttl), now_);
  }

  // Makes a copy of an operation's record into what the operation stores.
  void complete(index::Record& record, std::size_t operation) const {
    if (record.id.empty()) record.id = ids_->strings()[steps_[operation].id];
    record.expires_at = expiry_of(operations_[operation]);
  }

  // Both take an id that has a record.
  bool is_new(const IdState& id_state) const {
    return id_state.known == kNone || id_state.seq != edited_[id_state.known].seq;
  }
  StoredRecord& held_by(const IdState& id_state) {
    return (is_new(id_state) ? changes_.records : edited_)[id_state.record];
  }

  std::uint32_t value_of(const IdState& id_state) {
    if (id_state.seq == kNoSeq || held_by(id_state).record.value.empty()) return kNone;
    return id_state.value != kNone ? id_state.value : values_->number_of(held_by(id_state).value_id);
  }

  void take_row(std::size_t number) {
    const Operation& operation = operations_[number];
    Step& step = steps_[number];
    IdState& id_state = id_states_[step.id];
    const StoreOptions& options = operation.request->options;
    if (id_state.seq != kNoSeq && has_same_value(held_by(id_state), operation.record)) {
      step.result = WriteResult::unchanged;
      if (!operation.record.meta.empty()) held_by(id_state).record.meta = operation.record.meta;
      held_by(id_state).record.expires_at = expiry_of(operation);
      return;
    }
    if (step.value != kNone) {
      const std::size_t before = matches_.size();
      step.total =
          values_->match(step.value, id_state.seq, value_of(id_state), limit_of(operation), matches_);
      step.match_count = matches_.size() - before;
    }
    if (options.skip_matching && step.total > 0) {
      step.result = WriteResult::skipped;
      return;
    }

    step.replaces = id_state.seq != kNoSeq;
    if (step.replaces) remove(id_state);
    if (options.lines_are_seqs) counters_.next_seq = Seq(operation.line);
    const Seq seq = take_seq(number);
    id_state.seq = seq;
    id_state.record = changes_.records.size();
    id_state.value = step.value;
    const Seq value_id = step.value == kNone ? seq : values_->add(step.value, seq);
    complete(changes_.records.emplace_back(operation.record, seq, value_id).record, number);
    ++counters_.records;
    counters_.unusual_columns |= options.unusual_columns;
  }

  static bool spares(const WriteRequest& request, const index::Record& record) {
    const UnixMillis expired_by = request.only_if_expired_by;
    return (expired_by != kNoExpiry && !has_come(record.expires_at, expired_by)) ||
           (request.only_if_passing != nullptr && !request.only_if_passing->passes(record.meta));
  }

  void take_delete(std::size_t number) {
    Step& step = steps_[number];
    IdState& id_state = id_states_[step.id];
    if (id_state.seq == kNoSeq || spares(*operations_[number].request, held_by(id_state).record)) {
      step.result = WriteResult::unchanged;
      return;
    }
    id_state.was_deleted = true;
    remove(id_state);
  }

  void remove(IdState& id_state) {
    if (const std::uint32_t value = value_of(id_state); value != kNone) values_->remove(value, id_state.seq);
    // Nobody has seen a record of this same commit, so the feed need not take it back.
    if (!is_new(id_state)) changes_.removals.push_back({take_seq(kNone), held_by(id_state).record.id});
    takes_back_own_ |= is_new(id_state);
    held_by(id_state).value_id = kTakenBack;
    id_state.seq = kNoSeq;
    --counters_.records;
  }

  Seq take_seq(std::uint32_t operation) {
    stored_by_.push_back(operation);
    return counters_.next_seq++;
  }

  // The writer cuts a commit to what the index takes at once, but cannot know the values that it erases.
  void take_memory_to_erase(index::ValueSpan values) {
    constexpr std::uint64_t kBytesForABatch = 32 << 20;
    while (!values.empty()) {
      values = values.subspan(version_.batch_limit(values.size(), [&](std::size_t i) { return values[i]; }));
      if (!values.empty()) memory_.take(kBytesForABatch);
    }
  }

  // Notes the net change to each id, in order of seq.
  void note_record_changes() {
    std::vector<StoredRecord> to_known;
    index::Entries& ids = changes_.secondaries[kIds];
    ids.reserve_more(changes_.records.size());
    for (std::size_t id = 0; id < id_states_.size(); ++id) {
      const IdState& id_state = id_states_[id];
      if (id_state.known != kNone) {
        const StoredRecord& before = known_.found[id_state.known];
        const bool stays = before.seq == id_state.seq;
        const index::Record& edited = edited_[id_state.known].record;
        if (stays && before.record.meta == edited.meta && before.record.expires_at == edited.expires_at)
          continue;
        if (before.record.expires_at != kNoExpiry)
          changes_.old_expiries.push_back({before.seq, before.record.expires_at});
        if (is_large(before.record)) changes_.erased_bytes += bytes_of(before.record);
        if (stays) {
          to_known.push_back(edited_[id_state.known]);
          continue;
        }
        to_known.push_back({.seq = before.seq});
        ids.erase(id_hashes_[id], before.seq);
        changes_.removed.push_back(before.seq);
      }
      if (id_state.seq != kNoSeq) ids.put(id_hashes_[id], id_state.seq);
    }
    std::ranges::sort(to_known, {}, &StoredRecord::seq);
    if (takes_back_own_)
      std::erase_if(changes_.records,
                    [](const StoredRecord& stored) { return stored.value_id == kTakenBack; });
    changes_.records.insert(changes_.records.begin(), to_known.begin(), to_known.end());
  }

  // A record's links pass to the one that replaces it.
  std::vector<Link> links_of_replacements(std::span<const Link> cut) const {
    if (cut.empty()) return {};
    boost::unordered_flat_map<Seq, Seq> heirs;
    for (const IdState& id_state : id_states_) {
      if (id_state.known != kNone)
        heirs.emplace(known_.found[id_state.known].seq, id_state.was_deleted ? kNoSeq : id_state.seq);
    }
    const auto heir_of = [&](Seq seq) { return heirs.contains(seq) ? heirs.at(seq) : seq; };
    std::vector<Link> links;
    for (const auto [older, newer] : cut) {
      const Link link = Link::between(heir_of(older), heir_of(newer));
      if (link.newer != kNoSeq) links.push_back(link);
    }
    return links;
  }

  const Version& version_;
  std::span<const Operation> operations_;
  const QueryContext& context_;
  UnixMillis now_;
  CommitMemory memory_;
  CommitDraft changes_;
  Counters& counters_ = changes_.counters;
  std::vector<Step> steps_;
  std::uint64_t most_matches_;  // that are held for a row
  std::size_t hits_ = 0;
  Strings assigned_;
  std::optional<Distinct> ids_;
  std::vector<std::uint64_t> id_hashes_;  // for each id
  std::vector<IdState> id_states_;        // likewise
  KnownIds known_;
  std::vector<StoredRecord> edited_;  // the known records, as the commit goes on
  std::optional<DistinctValues> values_;
  std::vector<std::uint32_t> stored_by_;  // for each seq taken, the operation that stored a record under it
  bool takes_back_own_ = false;           // whether it has removed a record that it stored itself
  std::vector<index::Hit> matches_;       // of one step after another
};

Decision decide_records(const Version& version, std::span<const Operation> operations,
                        const QueryContext& context, UnixMillis now) {
  const auto decider = std::make_shared<RecordDecider>(version, operations, context, now);
  decider->play();
  Decision decision{decider->finish(), decider->done(),
                    [decider](StandIns* stand_ins) { decider->report(stand_ins); }};
  if (decision.commit) decision.commit->backing = decider;
  return decision;
}

}  // namespace

Decision decide(const Version& version, std::span<const Operation> operations, const QueryContext& context,
                UnixMillis now) {
  DCHECK(std::ranges::all_of(operations, [&](const Operation& each) {
    return share_a_commit(each.action, operations.front().action);
  }));
  try {
    return (is_on_links(operations.front().action) ? decide_links : decide_records)(version, operations,
                                                                                    context, now);
  } catch (const index::TooManyHits&) {
    if (operations.size() > 1) throw;
    throw Error(ErrorCode::overloaded,
                "there is too little working memory left for a write that affects so many records; try again "
                "shortly, or " +
                    remedy(Remedy::allow_more_memory));
  }
}

}  // namespace nearjoin::storage
