#include "storage/directories.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>

#include "base/hashing.h"

namespace nearjoin::storage {
namespace {

std::vector<std::uint64_t> second_words(const index::Table& directory, index::ReadOptions reading,
                                        std::span<const std::uint64_t> numbers, std::uint64_t if_absent) {
  std::vector<std::uint64_t> found(numbers.size(), if_absent);
  find_numbers(directory, reading, numbers,
               [&](std::size_t i, const std::uint64_t* words, index::Ref /*ref*/) { found[i] = words[1]; });
  return found;
}

}  // namespace

KnownIds find_known_ids(const Version& version, std::span<const std::string_view> ids,
                        std::span<const std::uint64_t> hashes, index::CachePolicy cache,
                        std::size_t most_bytes) {
  std::vector<Seq> seqs;
  std::vector<std::uint32_t> asked_by;
  index::find_entries(version.directories[kIds], version.reading(cache), hashes,
                      [&](std::size_t query, const std::uint64_t* /*words*/, Seq seq) {
                        seqs.push_back(seq);
                        asked_by.push_back(query);
                      });

  // Two ids may share a hash, so the record has the last word.
  KnownIds known{version.records.fetch(seqs, Detail::whole, *version.disk, cache, most_bytes)};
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
                          index::CachePolicy cache, std::size_t most_bytes) {
  auto [found, positions] = find_known_ids(version, ids, hash_each(ids), cache, most_bytes);
  std::vector<StoredRecord> for_each_id(ids.size());
  for (std::size_t i = 0; i < positions.size(); ++i) for_each_id[positions[i]] = found[i];
  found.records = std::move(for_each_id);
  return std::move(found);
}

FetchedRecords require_record(const Version& version, std::string_view id) {
  FetchedRecords found = find_by_id(version, {&id, 1}, index::CachePolicy::lookup);
  if (!found[0].exists()) {
    throw Error(ErrorCode::not_found, "the collection " + version.definition->name +
                                          " has no record with the id \"" + std::string(id) + '"');
  }
  return found;
}

void find_numbers(const index::Table& directory, index::ReadOptions reading,
                  std::span<const std::uint64_t> numbers, const index::EntryVisitor& visit) {
  std::vector<std::uint64_t> keys(numbers.size());
  std::transform(numbers.begin(), numbers.end(), keys.begin(), scatter);
  index::find_entries(directory, reading, keys, visit);
}

std::vector<Label> find_labels(const index::Table& group_of, index::ReadOptions reading,
                               std::span<const Seq> seqs) {
  return second_words(group_of, reading, seqs, kNoLabel);
}

std::vector<std::uint64_t> find_sizes(const index::Table& group_sizes, index::ReadOptions reading,
                                      std::span<const Label> labels) {
  return second_words(group_sizes, reading, labels, 0);
}

void read_values(const Version& version, std::span<const Seq> nodes, index::CachePolicy cache,
                 const index::ValueVisitor& visit) {
  const FetchedRecords namers = version.fetch(nodes, Detail::id, cache);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!namers[i].record.value.empty()) {
      visit(i, namers[i].record.value);
      continue;
    }
    // The record that names the node is large, or gone.
    NodeMembers members(version, cache);
    if (!namers[i].exists()) members.load(nodes.subspan(i, 1));
    const FetchedRecords holder = version.fetch(members.of(nodes[i]).first(1), Detail::whole, cache);
    if (!holder[0].exists()) throw_damaged();
    visit(i, holder[0].record.value);
  }
}

void NodeMembers::load(std::span<const Seq> nodes) {
  std::vector<Seq> wanted;
  wanted.reserve(nodes.size());
  boost::unordered_flat_set<Seq> seen(nodes.size());
  for (const Seq node : nodes) {
    if (!listed_.contains(node) && seen.insert(node).second) wanted.push_back(node);
  }
  std::vector<Seq> found;
  find_numbers(version_.directories[kNodeMembers], version_.reading(cache_), wanted,
               [&](std::size_t i, const std::uint64_t* /*words*/, Seq member) {
                 std::vector<Seq>& members = listed_[wanted[i]];
                 if (members.empty()) found.push_back(wanted[i]);
                 members.push_back(member);
               });
  for (const Seq node : found) {
    std::vector<Seq>& members = listed_[node];
    if (!std::is_sorted(members.begin(), members.end())) std::stable_sort(members.begin(), members.end());
  }
}

void NodeMembers::load(std::span<const index::Hit> hits) {
  std::vector<Seq> nodes(hits.size());
  std::transform(hits.begin(), hits.end(), nodes.begin(), [](const index::Hit& hit) { return hit.ref; });
  load(nodes);
}

}  // namespace nearjoin::storage
