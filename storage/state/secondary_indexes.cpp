#include "storage/state/secondary_indexes.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hashing.h"

namespace nearjoin::storage {
namespace {

template <typename Word>
std::vector<Word> second_words(const index::Table& table, const QueryContext& context, const auto& keys,
                               Word if_absent) {
  std::vector<Word> found(keys.size(), if_absent);
  index::find_entries(
      table, context, scatter_each(keys),
      [&](std::size_t i, const std::uint64_t* words, index::Ref /*ref*/) { found[i] = Word(words[1]); });
  return found;
}

}  // namespace

KnownIds find_known_ids(const Version& version, std::span<const std::string_view> ids,
                        std::span<const std::uint64_t> hashes, const QueryContext& context) {
  std::vector<Seq> seqs;
  std::vector<std::uint32_t> asked_by;
  index::find_entries(version.secondaries[kIds], context, hashes,
                      [&](std::size_t query, const std::uint64_t* /*words*/, index::Ref seq) {
                        seqs.emplace_back(seq);
                        asked_by.push_back(query);
                      });

  const std::size_t most_bytes = std::min(context.most_hits, ~std::size_t{0} / kHitBytes) * kHitBytes;
  // Two ids may share a hash, so the record has the last word.
  KnownIds known{version.records.fetch(seqs, Detail::whole, *version.disk, context.cache, most_bytes)};
  std::vector<StoredRecord>& records = known.found.records;
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (!records[i].exists() || records[i].record.id != ids[asked_by[i]]) continue;
    records[known.positions.size()] = records[i];
    known.positions.push_back(asked_by[i]);
  }
  records.resize(known.positions.size());
  return known;
}

FetchedRecords find_by_id(const Version& version, std::span<const std::string_view> ids,
                          const QueryContext& context) {
  auto [found, positions] = find_known_ids(version, ids, hash_each(ids), context);
  std::vector<StoredRecord> for_each_id(ids.size());
  for (std::size_t i = 0; i < positions.size(); ++i) for_each_id[positions[i]] = found[i];
  found.records = std::move(for_each_id);
  return std::move(found);
}

FetchedRecords require_record(const Version& version, std::string_view id) {
  FetchedRecords found = find_by_id(version, {&id, 1}, kLookup);
  if (!found[0].exists()) {
    throw Error(ErrorCode::not_found, "the collection " + version.definition->name +
                                          " has no record with the id \"" + verbatim(id) + '"');
  }
  return found;
}

std::vector<GroupLabel> find_labels(const index::Table& group_of, const QueryContext& context,
                                    std::span<const Seq> seqs) {
  return second_words(group_of, context, seqs, kNoLabel);
}

std::vector<std::uint64_t> find_sizes(const index::Table& group_sizes, const QueryContext& context,
                                      std::span<const GroupLabel> labels) {
  return second_words(group_sizes, context, labels, std::uint64_t{0});
}

void read_values(const Version& version, std::span<const Seq> value_ids, const QueryContext& context,
                 const index::ValueVisitor& visit) {
  const FetchedRecords firsts = version.fetch(value_ids, Detail::id, context);
  for (std::size_t i = 0; i < value_ids.size(); ++i) {
    if (!firsts[i].record.value.empty()) {
      visit(i, firsts[i].record.value);
      continue;
    }
    // The first record that had the value is large, or gone.
    ValueMembers members(version, context);
    if (!firsts[i].exists()) members.load(value_ids.subspan(i, 1));
    const FetchedRecords member = version.fetch(members.of(value_ids[i]).first(1), Detail::whole, context);
    if (!member[0].exists()) throw_damaged();
    visit(i, member[0].record.value);
  }
}

void ValueMembers::load(std::span<const Seq> value_ids) {
  std::vector<Seq> wanted;
  wanted.reserve(value_ids.size());
  boost::unordered_flat_set<Seq> seen(value_ids.size());
  for (const Seq value_id : value_ids) {
    if (!listed_.contains(value_id) && seen.insert(value_id).second) wanted.push_back(value_id);
  }
  std::vector<Seq> found;
  find_seqs(version_.secondaries[kValueMembers], context_, wanted, [&](std::size_t i, Seq member) {
    std::vector<Seq>& members = listed_[wanted[i]];
    if (members.empty()) found.push_back(wanted[i]);
    members.push_back(member);
  });
  for (const Seq value_id : found) {
    std::vector<Seq>& members = listed_[value_id];
    if (!std::is_sorted(members.begin(), members.end())) std::stable_sort(members.begin(), members.end());
  }
}

void ValueMembers::load(std::span<const index::Hit> hits) {
  std::vector<Seq> value_ids(hits.size());
  std::transform(hits.begin(), hits.end(), value_ids.begin(),
                 [](const index::Hit& hit) { return Seq(hit.ref); });
  load(value_ids);
}

}  // namespace nearjoin::storage
