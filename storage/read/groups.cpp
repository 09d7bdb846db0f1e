// Snapshot's groups.

#include <algorithm>
#include <set>

#include "storage/directories.h"
#include "storage/read/match_reader.h"
#include "storage/snapshot.h"

namespace nearjoin::storage {
namespace {

// Whoever reports a group this large remembers it, so as not to read it again for each of its members'
// batches.
constexpr std::uint64_t kLargeGroup = 1 << 14;

// The labels of the groups that the records are in, once each.
std::vector<Label> distinct_labels(const Version& version, std::span<const Seq> seqs,
                                   index::CachePolicy cache) {
  std::vector<Label> labels = find_labels(version.directories[kGroupOf], version.reading(cache), seqs);
  std::erase(labels, kNoLabel);
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

std::vector<Seq> oldest_members(const Version& version, std::span<const std::uint64_t> labels,
                                index::CachePolicy cache) {
  std::vector<Seq> oldest(labels.size(), kNoSeq);
  find_numbers(version.directories[kGroupMembers], version.reading(cache), labels,
               [&](std::size_t i, const std::uint64_t*, Seq seq) { oldest[i] = std::min(oldest[i], seq); });
  return oldest;
}

// The groups whose oldest member is among the seqs, which are ascending. Oldest first.
std::vector<Label> groups_that_start(const Version& version, std::span<const Seq> seqs,
                                     const std::set<Label>& known) {
  std::vector<Label> touched = distinct_labels(version, seqs, index::CachePolicy::bulk);
  std::erase_if(touched, [&](Label label) { return known.contains(label); });
  const std::vector<Seq> oldest = oldest_members(version, touched, index::CachePolicy::bulk);
  std::vector<std::pair<Seq, Label>> by_age;
  for (std::size_t i = 0; i < touched.size(); ++i) {
    if (oldest[i] >= seqs.front()) by_age.emplace_back(oldest[i], touched[i]);
  }
  std::sort(by_age.begin(), by_age.end());
  std::vector<Label> labels(by_age.size());
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = by_age[i].second;
  return labels;
}

void report_groups(const Version& version, std::span<const Label> labels, const index::GroupSink& sink) {
  std::vector<index::Hit> members;
  std::vector<std::uint64_t> sizes(labels.size());
  find_numbers(version.directories[kGroupMembers], version.reading(index::CachePolicy::bulk), labels,
               [&](std::size_t group, const std::uint64_t*, Seq seq) {
                 members.push_back({.ref = seq, .query = static_cast<std::uint32_t>(group)});
                 ++sizes[group];
               });
  std::sort(members.begin(), members.end(), [](const index::Hit& a, const index::Hit& b) {
    return std::tie(a.query, a.ref) < std::tie(b.query, b.ref);
  });
  MatchReader reader(version, members, Detail::id, index::CachePolicy::bulk);
  for (const std::uint64_t size : sizes) {
    for (std::uint64_t position = 0; position < size; ++position)
      sink(reader.next().record.id, position, size);
  }
}

}  // namespace

void Snapshot::groups(const index::GroupSink& sink, const QueryContext& context) const {
  if (group_count() == 0) return;
  const index::SharedArray<RecordRange>& ranges = version_->records.ranges();
  const Lease lease = Lease::for_rows(*version_->budget, record_count());
  std::set<Label> large;
  std::vector<Seq> seqs;
  for (std::size_t number = 0; number < ranges.size(); ++number) {
    const Seq end = std::min<Seq>((number + 1) * kRangeRecords, version_->counters.next_seq);
    for (Seq seq = number * kRangeRecords; seq < end && ranges[number].bytes > 0; ++seq) seqs.push_back(seq);
    if (seqs.size() < 4 * lease.batch_rows() && number + 1 < ranges.size()) continue;
    context.check();
    const std::vector<Label> labels = groups_that_start(*version_, seqs, large);
    const std::vector<std::uint64_t> sizes =
        find_sizes(version_->directories[kGroupSizes], version_->reading(index::CachePolicy::bulk), labels);
    for (std::size_t first = 0, last = 0; first < labels.size(); first = last) {
      for (std::uint64_t members = 0; last < labels.size() && members < lease.most_hits(); ++last) {
        members += sizes[last];
        if (sizes[last] >= kLargeGroup) large.insert(labels[last]);
      }
      report_groups(*version_, std::span(labels).subspan(first, last - first), sink);
    }
    seqs.clear();
  }
}

void Snapshot::get(
    std::string_view id,
    const std::function<void(const index::Record&, std::optional<std::string_view>)>& sink) const {
  const FetchedRecords found = require_record(*version_, id);
  const std::vector<Seq> oldest =
      oldest_members(*version_, distinct_labels(*version_, {&found[0].seq, 1}, index::CachePolicy::lookup),
                     index::CachePolicy::lookup);
  const FetchedRecords name = version_->fetch(oldest, Detail::id, index::CachePolicy::lookup);
  sink(found[0].record, oldest.empty() ? std::nullopt : std::optional(name[0].record.id));
}

}  // namespace nearjoin::storage
