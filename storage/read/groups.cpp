// Snapshot's groups.

#include <algorithm>

#include "storage/directories.h"
#include "storage/read/answers.h"
#include "storage/snapshot.h"

namespace nearjoin {
namespace {

// The labels of the groups that the records are in, once each.
std::vector<std::uint64_t> labels_of(const Version& version, std::span<const Seq> seqs, Traffic traffic) {
  std::vector<std::uint64_t> labels;
  find_numbers(version.directories[kGroupOf], version.reading(traffic), seqs,
               [&](std::size_t, const std::uint64_t* words, Seq) { labels.push_back(words[1]); });
  std::sort(labels.begin(), labels.end());
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  return labels;
}

std::vector<Seq> oldest_members(const Version& version, std::span<const std::uint64_t> labels,
                                Traffic traffic) {
  std::vector<Seq> oldest(labels.size(), kNoSeq);
  find_numbers(version.directories[kGroupMembers], version.reading(traffic), labels,
               [&](std::size_t i, const std::uint64_t*, Seq seq) { oldest[i] = std::min(oldest[i], seq); });
  return oldest;
}

// Reports the groups whose oldest member is among the seqs, which are ascending.
void report_groups(const Version& version, std::span<const Seq> seqs, const GroupSink& sink) {
  const std::vector<std::uint64_t> touched = labels_of(version, seqs, Traffic::bulk);
  const std::vector<Seq> oldest = oldest_members(version, touched, Traffic::bulk);
  std::vector<std::pair<Seq, std::uint64_t>> by_age;
  for (std::size_t i = 0; i < touched.size(); ++i) {
    if (oldest[i] >= seqs.front()) by_age.emplace_back(oldest[i], touched[i]);
  }
  std::sort(by_age.begin(), by_age.end());
  std::vector<std::uint64_t> labels(by_age.size());
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = by_age[i].second;

  std::vector<Hit> members;
  std::vector<std::uint64_t> sizes(labels.size());
  find_numbers(version.directories[kGroupMembers], version.reading(Traffic::bulk), labels,
               [&](std::size_t group, const std::uint64_t*, Seq seq) {
                 members.push_back({.ref = seq, .query = static_cast<std::uint32_t>(group)});
                 ++sizes[group];
               });
  std::sort(members.begin(), members.end(),
            [](const Hit& a, const Hit& b) { return std::tie(a.query, a.ref) < std::tie(b.query, b.ref); });
  MatchReader reader(version, members, Detail::id, Traffic::bulk);
  for (const std::uint64_t size : sizes) {
    for (std::uint64_t position = 0; position < size; ++position)
      sink(reader.next(1)[0].record.id, position, size);
  }
}

}  // namespace

void Snapshot::groups(const GroupSink& sink, const Interrupt& interrupt) const {
  if (group_count() == 0) return;
  const SharedArray<RecordRange>& ranges = version_->records.ranges();
  const Lease lease = Lease::for_rows(*version_->budget, record_count());
  std::vector<Seq> seqs;
  for (std::size_t number = 0; number < ranges.size(); ++number) {
    const Seq end = std::min<Seq>((number + 1) * kRangeRecords, version_->counters.next_seq);
    for (Seq seq = number * kRangeRecords; seq < end && ranges[number].bytes > 0; ++seq) seqs.push_back(seq);
    if (seqs.size() < 4 * lease.batch_rows() && number + 1 < ranges.size()) continue;
    interrupt();
    report_groups(*version_, seqs, sink);
    seqs.clear();
  }
}

void Snapshot::get(std::string_view id,
                   const std::function<void(const Record&, std::optional<std::string_view>)>& sink) const {
  const FetchedRecords found = require_record(*version_, id);
  const std::vector<Seq> oldest =
      oldest_members(*version_, labels_of(*version_, {&found[0].seq, 1}, Traffic::lookup), Traffic::lookup);
  const FetchedRecords name = version_->fetch(oldest, Detail::id, Traffic::lookup);
  sink(found[0].record, oldest.empty() ? std::nullopt : std::optional(name[0].record.id));
}

}  // namespace nearjoin
