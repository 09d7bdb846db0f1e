

#include "storage/snapshot.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "formats/row/rows.h"
#include "index/metrics/registry.h"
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
  throw Error(
      ErrorCode::bad_request,
      fmt::format("the values of {} and {} cannot be compared: {} is {} in one and {} in the other", one.name,
                  other.name, name, ours[name].dump(), theirs.value(name, nlohmann::json()).dump()));
}

}  // namespace

const index::Settings& Snapshot::settings() const { return version_->settings(); }
std::string_view Snapshot::algorithm() const { return version_->definition->plan.algorithm; }
std::uint64_t Snapshot::record_count() const { return version_->counters.records; }
std::uint64_t Snapshot::group_count() const { return version_->counters.groups; }
std::uint64_t Snapshot::link_count() const { return version_->counters.links; }
std::uint64_t Snapshot::feed_end() const { return version_->counters.next_seq; }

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
  version_->for_each_batch([&](const FetchedRecords& batch) {
    for (const StoredRecord& stored : batch.records) sink(stored.record);
  });
}

void Snapshot::get(std::string_view id, const RecordAndGroupSink& sink) const {
  read_record(*version_, id, sink);
}

void Snapshot::search(const Values& queries, const SearchOptions& options, const AnswerSink& sink,
                      const QueryContext& context) const {
  search_values(*version_, queries, options, sink, context);
}

void Snapshot::search_id(std::string_view id, const SearchOptions& options, const AnswerSink& sink) const {
  search_by_id(*version_, id, options, sink);
}

void Snapshot::groups(const index::GroupSink& sink, const QueryContext& context) const {
  read_groups(*version_, sink, context);
}

void Snapshot::links(const LinkSink& sink, const QueryContext& context) const {
  read_links(*version_, sink, context);
}

void Snapshot::pairs(std::optional<index::Distance> threshold, const index::PairSink& sink,
                     const QueryContext& context) const {
  read_pairs(*version_, nullptr, threshold.value_or(settings().threshold), sink, context);
}

void Snapshot::pairs_with(const Snapshot& other, std::optional<index::Distance> threshold,
                          const index::PairSink& sink, const QueryContext& context) const {
  require_comparable(*version_->definition, *other.version_->definition);
  read_pairs(*version_, other.version_.get(), threshold.value_or(settings().threshold), sink, context);
}

FeedPage Snapshot::changes(std::string_view after, std::uint64_t limit, const ChangeSink& sink,
                           const QueryContext& context) const {
  return read_feed(*version_, after, limit, sink, context);
}

}  // namespace nearjoin::storage
