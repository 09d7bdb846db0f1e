// Cohesion only ever splits the stored groups, so these are read and joined anew a few at a time. Memory
// bounds the largest group, and not the collection. A sort then puts the parts in order of their oldest
// members.

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "base/distinct.h"
#include "base/external_sorter.h"
#include "index/graph/union_find.h"
#include "index/join/grouping.h"
#include "index/join/loaded_rows.h"
#include "index/join/self_join.h"
#include "storage/read/groups.h"
#include "storage/read/match_reader.h"
#include "storage/read/snapshot.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {
namespace {

struct Member {
  Seq oldest;  // of its part
  Seq seq;
  std::uint64_t size = 0;  // of its part

  bool operator<(const Member& other) const {
    return std::tie(oldest, seq) < std::tie(other.oldest, other.seq);
  }
};

// Some whole groups. Their records are numbered as they come, and a value goes by the first that has it.
class GroupBatch {
 public:
  // Half the memory is for the pairs, and a quarter each for the records and the join.
  GroupBatch(const Version& version, std::uint64_t memory)
      : version_(version), memory_(memory), distinct_(0, version.settings().metric->is_solitary) {}

  // A batch takes another group only if that is sure to leave room for the pairs.
  bool has_room_for(std::uint64_t size) const {
    constexpr std::size_t kEnoughRecords = 1 << 16;
    return seqs_.size() < kEnoughRecords && record_bytes() <= memory_ / 32 &&
           pair_bytes_ + index::Grouping::memory_for(size) <= memory_ / 2;
  }

  void add(Seq seq, std::string_view value, std::uint64_t position, std::uint64_t size) {
    if (position == 0) pair_bytes_ += index::Grouping::memory_for(size);
    first_copy_.push_back(value.empty() ? seqs_.size() : first_with(value));
    seqs_.push_back(seq);
    if (record_bytes() > memory_ / 4 || seqs_.size() == INT32_MAX) index::Grouping::refuse_for_memory();
  }

  void split(index::Cohesion cohesion, const QueryContext& context, ExternalSorter<Member>& members) const {
    index::UnionFind parts(seqs_.size());
    index::Grouping grouping(cohesion, memory_ / 2, std::bind_front(&index::UnionFind::unite, &parts));
    add_links(grouping);
    add_pairs(grouping, context);
    const std::vector<std::uint32_t> copies = count_by([&](std::size_t i) { return first_copy_[i]; });
    grouping.finish([&](std::uint64_t value) { return copies[value]; });

    const auto oldest_of = [&](std::size_t i) { return parts.find(first_copy_[i]); };
    const std::vector<std::uint32_t> sizes = count_by(oldest_of);
    for (std::size_t i = 0; i < seqs_.size(); ++i) {
      stop_if_cancelled();
      const std::uint32_t oldest = oldest_of(i);
      if (sizes[oldest] > 1) members.add({seqs_[oldest], seqs_[i], sizes[oldest]});
    }
  }

 private:
  std::uint64_t record_bytes() const {
    const std::uint64_t bytes_for_a_record = version_.counters.links > 0 ? 64 : 36;
    return seqs_.size() * bytes_for_a_record +
           index::LoadedRows::memory_for(version_.settings(), values_.size(), value_bytes_);
  }

  std::uint32_t first_with(std::string_view value) {
    const std::uint32_t number = distinct_.number(values_.emplace_back(value));
    if (number < first_with_.size()) {
      values_.pop_back();
    } else {
      first_with_.push_back(seqs_.size());
      value_bytes_ += value.size();
    }
    return first_with_[number];
  }

  std::vector<std::uint32_t> count_by(const auto& key_of) const {
    std::vector<std::uint32_t> counts(seqs_.size());
    for (std::size_t i = 0; i < seqs_.size(); ++i) ++counts[key_of(i)];
    return counts;
  }

  // Leaves out the links that others imply, so that they are never more than the records.
  void add_links(index::Grouping& grouping) const {
    if (version_.counters.links == 0) return;
    boost::unordered_flat_map<Seq, std::uint32_t> value_of(seqs_.size());
    for (std::size_t i = 0; i < seqs_.size(); ++i) value_of.emplace(seqs_[i], first_copy_[i]);
    index::UnionFind linked(seqs_.size());
    for (std::size_t at = 0; at < seqs_.size(); at += kRangeRecords) {
      const auto some = std::span(seqs_).subspan(at, std::min(kRangeRecords, seqs_.size() - at));
      find_seqs(version_.secondaries[kLinks], kBulk, some, [&](std::size_t i, Seq other) {
        const std::uint32_t a = first_copy_[at + i];
        const std::uint32_t b = value_of.at(other);
        if (linked.find(a) == linked.find(b)) return;
        linked.unite(a, b);
        grouping.add_link(a, b);
      });
    }
  }

  void add_pairs(index::Grouping& grouping, const QueryContext& context) const {
    if (values_.size() < 2) return;
    index::Settings settings = version_.settings();
    settings.algorithm = index::kAutomatic;
    settings.reducers = 1;
    const index::JoinSink add = [&](std::span<const index::Hit> pairs) {
      for (const index::Hit& pair : pairs)
        grouping.add_pair(first_with_[pair.query], first_with_[pair.ref], pair.distance);
    };
    index::self_join(settings, distinct_.strings(), context, add, memory_ / 4);
  }

  const Version& version_;
  std::uint64_t memory_;
  std::vector<Seq> seqs_;
  std::vector<std::uint32_t> first_copy_;  // for each record; one without a value is its own
  std::deque<std::string> values_;
  Distinct distinct_;
  std::vector<std::uint32_t> first_with_;  // for each distinct value
  std::uint64_t value_bytes_ = 0;
  std::uint64_t pair_bytes_ = 0;  // at worst
};

void report(const Version& version, ExternalSorter<Member>& members, const index::GroupSink& sink) {
  std::vector<Member> waiting;
  std::uint64_t position = 0;
  const auto report_waiting = [&] {
    std::vector<index::Hit> hits(waiting.size());
    for (std::size_t i = 0; i < hits.size(); ++i) hits[i].ref = waiting[i].seq;
    MatchReader reader(version, hits, Detail::id, kBulk);
    for (const Member& member : waiting) {
      position = member.seq == member.oldest ? 0 : position + 1;
      sink(reader.next().record.id, position, member.size);
    }
    waiting.clear();
  };
  members.drain([&](const Member& member) {
    waiting.push_back(member);
    if (waiting.size() == MatchReader::kBatchRecords) report_waiting();
  });
  report_waiting();
}

}  // namespace

void Snapshot::cohesive_groups(index::Cohesion cohesion, std::uint64_t memory, const index::GroupSink& sink,
                               const QueryContext& context) const {
  const std::uint64_t for_sorting = memory / 16;
  ExternalSorter<Member> members(for_sorting);
  std::optional<GroupBatch> batch;
  for_each_member(*version_, Detail::value, context,
                  [&](Seq seq, const index::Record& record, std::uint64_t position, std::uint64_t size) {
                    if (position == 0 && !(batch && batch->has_room_for(size))) {
                      if (batch) batch->split(cohesion, context, members);
                      batch.emplace(*version_, memory - for_sorting);
                    }
                    batch->add(seq, record.value, position, size);
                  });
  if (batch) batch->split(cohesion, context, members);
  batch.reset();
  report(*version_, members, sink);
}

}  // namespace nearjoin::storage
