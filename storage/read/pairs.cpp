#include "storage/read/pairs.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/distinct.h"
#include "index/metrics/registry.h"
#include "index/search/hit_pool.h"
#include "storage/read/match_reader.h"
#include "storage/read/snapshot.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {
namespace {

// A page of the feed may want only a few pairs, so batches start small.
constexpr std::size_t kFirstBatch = 256;

class PairWalk {
 public:
  PairWalk(const Version& partners, bool only_older, index::Distance threshold, PairPosition from,
           const PairVisitor& visit)
      : partners_(partners), only_older_(only_older), threshold_(threshold), from_(from), visit_(visit) {}

  bool stopped() const { return stopped_; }

  index::PacedBatches::Done join(std::span<const StoredRecord> records, std::size_t most_hits) {
    Distinct values(records.size());
    std::vector<std::uint32_t> value_of(records.size());
    for (std::size_t i = 0; i < records.size(); ++i) {
      if (!records[i].record.value.empty()) value_of[i] = values.number(records[i].record.value);
    }
    index::HitPool pool(most_hits);
    partners_.search(values.strings(), threshold_, kBulk, pool);
    index::HitLists hits = pool.lists(values.size());
    ValueMembers members(partners_, kBulk);
    members.load(hits.all());

    for (std::uint32_t i = 0; i < records.size() && !stopped_; ++i) {
      if (records[i].record.value.empty()) continue;
      const Seq first = records[i].seq == from_.record ? from_.partner : Seq();
      const Seq end = only_older_ ? records[i].seq : kNoSeq;
      const auto before = static_cast<std::ptrdiff_t>(pending_.size());
      for (const index::Hit& hit : hits.of(value_of[i])) {
        const Seq value_id(hit.ref);
        for (const Seq partner : members.of(value_id)) {
          if (partner >= end) break;
          if (partner >= first) pending_.push_back({partner, hit.distance, i});
        }
      }
      std::sort(pending_.begin() + before, pending_.end(),
                [](const index::Hit& a, const index::Hit& b) { return a.ref < b.ref; });
      if (pending_.size() >= fetch_size(Detail::id)) report(records);
    }
    report(records);
    return {records.size(), pool.size()};
  }

 private:
  void report(std::span<const StoredRecord> records) {
    MatchReader reader(partners_, pending_, Detail::id, kBulk);
    for (std::size_t i = 0; i < pending_.size() && !stopped_; ++i) {
      const index::Hit& pair = pending_[i];
      const StoredRecord& record = records[pair.query];
      stopped_ =
          !visit_({record.seq, Seq(pair.ref)}, record.record.id, reader.next().record.id, pair.distance);
    }
    pending_.clear();
  }

  const Version& partners_;
  bool only_older_;
  index::Distance threshold_;
  PairPosition from_;
  const PairVisitor& visit_;
  std::vector<index::Hit> pending_;  // the partner as ref, the record's place in its batch as query
  bool stopped_ = false;
};

void require_comparable(const Definition& one, const Definition& other) {
  index::Settings alike = other.settings;
  alike.threshold = one.settings.threshold;
  alike.similarity = one.settings.similarity;
  alike.algorithm = one.settings.algorithm;
  if (alike == one.settings) return;
  const nlohmann::json ours = index::settings_to_json(one.settings);
  const nlohmann::json theirs = index::settings_to_json(alike);
  std::string name = "metric";
  for (auto setting = ours.begin(); ours[name] == theirs.value(name, nlohmann::json()); ++setting)
    name = setting.key();
  refuse(fmt::format("the values of {} and {} cannot be compared: {} is {} in one and {} in the other",
                     one.name, other.name, name, verbatim(ours[name].dump()),
                     verbatim(theirs.value(name, nlohmann::json()).dump())));
}

}  // namespace

bool walk_pairs(const Version& version, const Version* other, index::Distance threshold, PairPosition from,
                const PairVisitor& visit, const QueryContext& context) {
  PairWalk walk(other != nullptr ? *other : version, other == nullptr, threshold, from, visit);
  const MemoryLease lease =
      MemoryLease::for_rows(version.budget->work, version.counters.next_seq - from.record);
  index::PacedBatches pace(kFirstBatch, lease.most_hits());
  for (Seq next = from.record; !walk.stopped();) {
    const FetchedRecords batch =
        version.records.read_from(next, std::min(pace.size(), lease.batch_rows()), *version.disk);
    if (batch.records.empty()) return true;
    context.check();
    const std::size_t done = pace.advance(0, batch.records.size(),
                                          [&](std::size_t /*begin*/, std::size_t end, std::size_t most_hits) {
                                            return walk.join(std::span(batch.records).first(end), most_hits);
                                          });
    next = batch[done - 1].seq + 1;
  }
  return false;
}

void Snapshot::pairs(std::optional<index::Distance> threshold, const index::PairSink& sink,
                     const QueryContext& context) const {
  const PairVisitor visit = [&](PairPosition, auto newer, auto older, index::Distance distance) {
    sink(older, newer, distance);
    return true;
  };
  walk_pairs(*version_, nullptr, threshold.value_or(settings().threshold), {}, visit, context);
}

void Snapshot::pairs_with(const Snapshot& other, std::optional<index::Distance> threshold,
                          const index::PairSink& sink, const QueryContext& context) const {
  require_comparable(*version_->definition, *other.version_->definition);
  const PairVisitor visit = [&](PairPosition, auto ours, auto theirs, index::Distance distance) {
    sink(ours, theirs, distance);
    return true;
  };
  walk_pairs(*version_, &other.version(), threshold.value_or(settings().threshold), {}, visit, context);
}

}  // namespace nearjoin::storage
