#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/query_context.h"
#include "base/strings.h"
#include "formats/row/rows.h"
#include "index/graph/cohesion.h"
#include "index/meta/filter.h"
#include "index/model/answers.h"
#include "index/model/settings.h"
#include "index/schemes/scheme_factory.h"
#include "storage/read/statistics.h"

namespace nearjoin::storage {

struct Version;

struct SearchOptions {
  std::optional<index::Distance> threshold;  // the collection's, if not given
  std::uint64_t limit = 100;
  std::optional<std::uint64_t> nearest;  // only so many, at any distance unless a threshold is given
  bool ids_only = false;                 // matches may come without their value and meta
  bool explain = false;                  // count each query's SearchStats
  index::Filter filter;                  // other records count for nothing
};

// Called once for each query, in order.
using AnswerSink = std::function<void(std::size_t query, const index::Answer&, const index::SearchStats&)>;

// Where the feed reports to. Removing an id ends all its pairs.
struct ChangeSink {
  index::PairSink pair;
  std::function<void(std::string_view id)> remove;
};

using LinkSink = std::function<void(std::string_view older, std::string_view newer)>;

struct FeedPage {
  std::string cursor;
  bool more = false;
};

using RecordAndGroupSink = std::function<void(const index::Record&, std::optional<std::string_view> group)>;

// A collection as it stood at one moment. Cheap to copy, safe to share, and never held up by a writer.
// Calls may wait for the disk. The larger questions each have a file in this folder.
class Snapshot {
 public:
  explicit Snapshot(std::shared_ptr<const Version> version) : version_(std::move(version)) {}

  const index::Settings& settings() const;
  std::string_view algorithm() const;  // of the index's plan; never auto
  std::uint64_t record_count() const;
  std::uint64_t group_count() const;
  std::uint64_t link_count() const;
  std::uint64_t feed_end() const;
  bool has_expiring_records() const;

  // Says what each algorithm would cost on these records; the chosen one is the one in use.
  index::Forecast forecast() const;

  void ranges(const RangeSink& sink) const;
  void partitions(const PartitionSink& sink) const;

  // Gives the record and the name of its group, if it has one. Throws not_found.
  void get(std::string_view id, const RecordAndGroupSink& sink) const;

  void search(const Values& queries, const SearchOptions& options, const AnswerSink& sink,
              const QueryContext& context) const;
  // Searches with a record's value and leaves that record out. Throws not_found.
  void search_id(std::string_view id, const SearchOptions& options, const AnswerSink& sink) const;

  // Both report the oldest first.
  void records(const index::RecordSink& sink) const;
  void groups(const index::GroupSink& sink, const QueryContext& context = {}) const;
  // Splits the groups as OneShot::groups does, but never between linked records. Before reporting any, throws
  // too_costly if one of them does not fit in `memory`.
  void cohesive_groups(index::Cohesion cohesion, std::uint64_t memory, const index::GroupSink& sink,
                       const QueryContext& context) const;
  // The records that have a value and pass the filter, as the rows of a one-shot join.
  formats::RowSet rows(const index::Filter& filter) const;
  // Both go in order of the newer record, then the older.
  void links(const LinkSink& sink, const QueryContext& context) const;
  void pairs(std::optional<index::Distance> threshold, const index::PairSink& sink,
             const QueryContext& context) const;
  // The sink gets a record of this collection, then one of the other. Before reporting any, throws
  // bad_request if their values cannot be compared.
  void pairs_with(const Snapshot& other, std::optional<index::Distance> threshold,
                  const index::PairSink& sink, const QueryContext& context) const;
  // Throws that bad_request.
  void require_comparable_with(const Snapshot& other) const;

  // Reports up to `limit` changes past the cursor, or from the start if it is empty. Before reporting any,
  // throws bad_request for text that is no cursor, and cursor_expired for one that no longer holds.
  FeedPage changes(std::string_view after, std::uint64_t limit, const ChangeSink& sink,
                   const QueryContext& context) const;

  // Says whether the cursor may come from a later snapshot. Throws bad_request for text that is no cursor.
  bool is_behind(std::string_view cursor) const;

  // The columns in which values are not to be presumed to follow the usual convention.
  formats::ColumnSet unusual_columns() const;

  const Version& version() const { return *version_; }

 private:
  std::shared_ptr<const Version> version_;
};

}  // namespace nearjoin::storage
