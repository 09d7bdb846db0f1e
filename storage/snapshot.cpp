// The larger queries have a file each in read/.

#include "storage/snapshot.h"

#include "storage/read/pairs.h"

namespace nearjoin {

const Settings& Snapshot::settings() const { return version_->settings(); }
Algorithm Snapshot::algorithm() const { return version_->definition->plan.algorithm; }
std::uint64_t Snapshot::record_count() const { return version_->counters.records; }
std::uint64_t Snapshot::group_count() const { return version_->counters.groups; }
std::uint64_t Snapshot::feed_end() const { return version_->counters.next_seq; }

void Snapshot::records(const RecordSink& sink) const {
  for (Seq next = 0;;) {
    const FetchedRecords batch = version_->records.read_from(next, kRangeRecords, *version_->disk);
    if (batch.records.empty()) return;
    for (const StoredRecord& stored : batch.records) sink(stored.record);
    next = batch.records.back().seq + 1;
  }
}

void Snapshot::pairs(std::optional<Distance> threshold, const PairSink& sink,
                     const Interrupt& interrupt) const {
  const PairVisitor visit = [&](PairPosition, std::string_view newer, std::string_view older,
                                Distance distance) {
    sink(older, newer, distance);
    return true;
  };
  walk_pairs(*version_, nullptr, threshold.value_or(settings().threshold), {}, visit, interrupt);
}

}  // namespace nearjoin
