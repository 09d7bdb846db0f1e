#pragma once

#include <memory>
#include <optional>
#include <string>

#include "index/model/settings.h"
#include "index/schemes/scheme_factory.h"
#include "storage/read/queries.h"
#include "storage/statistics.h"

namespace nearjoin::storage {

// A collection as it stood at one moment. Cheap to copy, safe to share, and never held up by a writer.
// Calls may wait for the disk.
class Snapshot {
 public:
  explicit Snapshot(std::shared_ptr<const Version> version) : version_(std::move(version)) {}

  const index::Settings& settings() const;
  std::string_view algorithm() const;  // of the index's plan; never auto
  std::uint64_t record_count() const;
  std::uint64_t group_count() const;
  std::uint64_t link_count() const;
  std::uint64_t feed_end() const;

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
  // Both go in order of the newer record, then the older.
  void links(const LinkSink& sink, const QueryContext& context) const;
  void pairs(std::optional<index::Distance> threshold, const index::PairSink& sink,
             const QueryContext& context) const;
  // The sink gets a record of this collection, then one of the other. Before reporting any, throws
  // bad_request if their values cannot be compared.
  void pairs_with(const Snapshot& other, std::optional<index::Distance> threshold,
                  const index::PairSink& sink, const QueryContext& context) const;

  // Reports up to `limit` changes past the cursor, or from the start if it is empty. Before reporting any,
  // throws bad_request for text that is no cursor, and cursor_expired for one that no longer holds.
  FeedPage changes(std::string_view after, std::uint64_t limit, const ChangeSink& sink,
                   const QueryContext& context) const;

  const Version& version() const { return *version_; }

 private:
  std::shared_ptr<const Version> version_;
};

}  // namespace nearjoin::storage
