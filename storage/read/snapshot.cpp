#include "storage/read/snapshot.h"

#include <fmt/format.h>

#include "base/cancellation.h"
#include "formats/row/rows.h"
#include "index/schemes/planner.h"
#include "storage/partitions/partitions.h"
#include "storage/read/sample.h"
#include "storage/state/ranges.h"
#include "storage/state/version.h"

namespace nearjoin::storage {
namespace {

std::string name_of(const RangeStatus& range, const Definition& definition) {
  if (range.is_partition) return fmt::format("graph/{}", range.number);
  const KeyspaceId keyspace = keyspace_of(range.table_id);
  const unsigned number = range.table_id - table_id(keyspace, family_of(range.table_id));
  if (range.table_id == record_pages_table(definition.keyspace))
    return fmt::format("records/{}", range.start * kRangeRecords);
  if (keyspace == definition.keyspace)
    return fmt::format("{}/{:016x}", kSecondaryNames.at(number), range.start);
  return fmt::format("{}/{}/{:016x}", keyspace == definition.index_keyspace ? "index" : "next_index", number,
                     range.start);
}

}  // namespace

const index::Settings& Snapshot::settings() const { return version_->settings(); }
std::string_view Snapshot::algorithm() const { return version_->definition->plan.algorithm; }
std::uint64_t Snapshot::record_count() const { return version_->counters.records; }
std::uint64_t Snapshot::group_count() const { return version_->counters.groups; }
std::uint64_t Snapshot::link_count() const { return version_->counters.links; }
std::uint64_t Snapshot::feed_end() const { return version_->counters.next_seq; }
bool Snapshot::has_expiring_records() const { return version_->counters.next_due != kNoExpiry; }

formats::ColumnSet Snapshot::unusual_columns() const { return version_->counters.unusual_columns; }

index::Forecast Snapshot::forecast() const {
  Values sample;
  add_stored_sample(*version_, formats::kSampleSize, sample);
  return nearjoin::index::forecast(settings(),
                                   {index::Use::stored, version_->counters.distinct_values, sample},
                                   &version_->definition->plan);
}

void Snapshot::ranges(const RangeSink& sink) const {
  std::vector<RangeStatus> ranges = list_ranges(*version_);
  std::sort(ranges.begin(), ranges.end(), [](const RangeStatus& a, const RangeStatus& b) {
    return std::tie(a.table_id, a.start) < std::tie(b.table_id, b.start);
  });
  for (const RangeStatus& range : ranges) {
    sink({name_of(range, *version_->definition), range.bytes, range.heat->value(), range.replicated});
  }
}

void Snapshot::partitions(const PartitionSink& sink) const {
  if (!version_->partitions) return;
  for (const PartitionStatus& status : version_->partitions->list()) {
    const PartitionFacts& facts = status.facts;
    sink({status.number, status.is_dynamic ? std::nullopt : std::optional(facts.set), facts.records,
          facts.bytes, facts.cut_edges, status.internal_queries, status.crossing_queries, status.replicated});
  }
}

void Snapshot::records(const index::RecordSink& sink) const {
  const auto report = [&](const FetchedRecords& batch) {
    stop_if_cancelled();
    for (const StoredRecord& stored : batch.records) sink(stored.record);
  };
  version_->for_each_batch(report, kRangeRecords, Detail::as_sent);
}

}  // namespace nearjoin::storage
