#include "storage/write/foresight.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/distinct.h"
#include "base/hashing.h"
#include "index/join/self_join.h"
#include "storage/write/distinct_values.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kAtOnce = 1 << 12;
constexpr std::uint64_t kMostOtherRows = 1 << 13;

}  // namespace

Foresight::Foresight(std::shared_ptr<const Version> version, index::ValueSpan values,
                     std::vector<std::uint64_t> id_hashes, const QueryContext& context)
    : threshold_(version->settings().threshold),
      known_(version->counters),
      has_excerpts_(!id_hashes.empty()),
      others_(index::Index::of(version->index.scheme)) {
  const std::vector<std::string_view> distinct = number_values(values);
  const index::Settings settings = version->settings();
  index::HitPool pool(context.most_hits);
  version->search(distinct, settings.threshold, context, pool);
  if (has_excerpts_) take_excerpts(*version, std::move(id_hashes), pool);
  version.reset();
  index::add_self_join(settings, distinct, kFirstOwnValue, pool);
  hits_ = pool.lists(distinct.size());
  added_as_.assign(distinct.size(), kNoSeq);
}

// An empty value takes no part in any commit's join, so its row gets any number.
std::vector<std::string_view> Foresight::number_values(index::ValueSpan values) {
  Distinct distinct(values.size());
  numbers_.reserve(values.size());
  std::vector<std::string_view> filled;
  for (std::size_t first = 0; first < values.size(); first += kAtOnce) {
    const index::ValueSpan some = values.subspan(first, std::min(kAtOnce, values.size() - first));
    filled.clear();
    std::ranges::remove_copy_if(some, std::back_inserter(filled), &std::string_view::empty);
    const std::vector<std::uint32_t> numbers = distinct.number_all(filled, hash_each(filled));
    auto next = numbers.begin();
    for (const std::string_view value : some) numbers_.push_back(value.empty() ? 0 : *next++);
  }
  return std::move(distinct).take_strings();
}

// A value's id is mostly the seq of its oldest record too, through which a commit finds the value's group.
void Foresight::take_excerpts(const Version& version, std::vector<std::uint64_t> id_hashes,
                              const index::HitPool& pool) {
  const auto take = [&](SecondaryIndex table, std::vector<std::uint64_t> keys) {
    excerpts_[table] = version.secondaries[table].excerpt(std::move(keys));
  };
  take(kIds, std::move(id_hashes));
  std::vector<std::uint64_t> values;
  for (const std::vector<index::Hit>& hits : pool.parts()) {
    for (const index::Hit& hit : hits) values.push_back(scatter(hit.ref));
  }
  take(kValueMembers, values);
  take(kGroupOf, values);
  std::vector<std::uint64_t> labels;
  index::find_entries(excerpts_[kGroupOf].entries, {}, values,
                      [&](std::size_t /*i*/, const std::uint64_t* words, index::Ref /*seq*/) {
                        labels.push_back(scatter(words[1]));
                      });
  take(kGroupSizes, std::move(labels));
}

// A value's id is the seq of the record that brought it, so the new values are those with late ids. If they
// do not make up the count, some other value has gone. The id of a deleted record may stay in its excerpt,
// since it leads to no record.
void Foresight::catch_up(const Version& version) {
  const Counters& now = version.counters;
  if (!is_current_ || now.commits == known_.commits) return;
  is_current_ = false;
  for (const SecondaryIndex table : {kValueMembers, kGroupOf, kGroupSizes}) excerpts_[table] = {};
  const std::size_t before = other_ids_.size();
  if (before + (now.next_seq - known_.next_seq) > kMostOtherRows) return;
  boost::unordered_flat_set<Seq> seen;
  for (Seq next = known_.next_seq;;) {
    const FetchedRecords batch = version.read_from(next, kRangeRecords, Detail::value);
    if (batch.records.empty()) break;
    for (const auto& [record, seq, value_id] : batch.records) {
      excerpts_[kIds].keys.erase(hash_bytes(record.id));
      if (record.value.empty() || value_id < known_.next_seq || !seen.insert(value_id).second) continue;
      other_values_.push_back(record.value);
      other_ids_.push_back(value_id);
    }
    next = batch.records.back().seq + 1;
  }
  if (now.distinct_values != known_.distinct_values + seen.size()) return;
  index::Postings added;
  for (std::size_t i = before; i < other_ids_.size(); ++i) added.add(other_values_[i], i);
  others_.apply({}, added, index::InsertMode::all_new);
  known_ = now;
  is_current_ = true;
}

std::shared_ptr<const Version> Foresight::informed(const Version& version) const {
  auto copy = std::make_shared<Version>(version);
  for (SecondaryIndex table = 0; table < kSecondaryCount; ++table)
    copy->secondaries[table].rely_on(excerpts_[table]);
  return copy;
}

void Foresight::add_hits(index::ValueSpan values, std::span<const std::uint32_t> rows,
                         index::HitPool& pool) const {
  boost::unordered_flat_map<std::uint32_t, std::uint32_t> queries;  // by number, of those that have hits
  for (std::uint32_t query = 0; query < rows.size(); ++query) {
    if (!hits_.of(numbers_[rows[query]]).empty()) queries.emplace(numbers_[rows[query]], query);
  }
  std::vector<index::Hit> found;
  const auto add_if_stored = [&](const index::Hit& hit) {
    if (is_stored(hit.ref)) found.push_back(hit);
    if (found.size() >= kAtOnce) pool.add(std::exchange(found, {}));
  };
  for (std::uint32_t query = 0; query < rows.size(); ++query) {
    const std::uint32_t number = numbers_[rows[query]];
    add_if_stored({added_as_[number], {}, query, /*is_identical=*/true});
    for (const index::Hit& hit : hits_.of(number)) {
      if (hit.ref < kFirstOwnValue) {
        add_if_stored({hit.ref, hit.distance, query, hit.is_identical});
        continue;
      }
      const std::uint32_t neighbour = hit.ref - kFirstOwnValue;
      if (const auto own = queries.find(neighbour); own != queries.end())
        found.push_back({kFirstOwnValue + own->second, hit.distance, query});
      add_if_stored({added_as_[neighbour], hit.distance, query});
    }
  }
  if (!other_ids_.empty()) {
    const index::LookupSpec spec{values, threshold_, other_ids_.size(), {}, index::store_of(other_values_)};
    others_.search(spec, {}, [&](std::span<const index::Hit> hits, std::span<index::Distance> /*limits*/) {
      for (const index::Hit& hit : hits)
        add_if_stored({other_ids_[hit.ref], hit.distance, hit.query, hit.is_identical});
    });
  }
  pool.add(std::move(found));
}

// A commit lists the values that it adds in the order in which its operations first have them.
void Foresight::follow(const Commit& commit, std::span<const Operation> operations) {
  is_current_ = false;
  const JournalEntry& entry = commit.entry;
  std::size_t next = 0;
  for (const Operation& operation : operations) {
    if (next == entry.added.refs.size() || operation.record.value != entry.added.values[next]) continue;
    const std::uint32_t number = numbers_[operation.row];
    const Seq id = added_as_[number] = Seq(entry.added.refs[next++]);
    // A later commit will ask about a new value that has neighbours, and nothing is listed under it so far.
    if (!has_excerpts_ || id < known_.next_seq || hits_.of(number).empty()) continue;
    for (const SecondaryIndex table : {kValueMembers, kGroupOf}) excerpts_[table].keys.insert(scatter(id));
  }
  erased_.insert(entry.erased.refs.begin(), entry.erased.refs.end());
  for (SecondaryIndex table = 0; table < kSecondaryCount; ++table) {
    const index::Run changes = entry.secondaries[table].run();
    for (std::size_t i = 0; i < changes.count && !excerpts_[table].keys.empty(); ++i)
      excerpts_[table].keys.erase(changes.first_word(i));
  }
  known_ = commit.counters;
  ++known_.commits;
  is_current_ = next == entry.added.refs.size();
}

}  // namespace nearjoin::storage
