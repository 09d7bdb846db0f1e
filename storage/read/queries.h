#pragma once

#include <optional>
#include <string>

#include "base/query_context.h"
#include "base/strings.h"
#include "index/model/answers.h"

// The questions that a version answers. Snapshot puts them for the layers above, and states their contracts.
namespace nearjoin::storage {

struct Version;

struct SearchOptions {
  std::optional<index::Distance> threshold;  // the collection's, if not given
  std::uint64_t limit = 100;
  std::optional<std::uint64_t> nearest;  // only so many, at any distance unless a threshold is given
  bool ids_only = false;                 // matches may come without their value and meta
  bool explain = false;                  // count each query's SearchStats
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

void search_values(const Version& version, const Values& queries, const SearchOptions& options,
                   const AnswerSink& sink, const QueryContext& context);
void search_by_id(const Version& version, std::string_view id, const SearchOptions& options,
                  const AnswerSink& sink);
void read_record(const Version& version, std::string_view id, const RecordAndGroupSink& sink);
void read_groups(const Version& version, const index::GroupSink& sink, const QueryContext& context);
void read_links(const Version& version, const LinkSink& sink, const QueryContext& context);
// Pairs the version with `other` or, if that is null, with itself.
void read_pairs(const Version& version, const Version* other, index::Distance threshold,
                const index::PairSink& sink, const QueryContext& context);
FeedPage read_feed(const Version& version, std::string_view after, std::uint64_t limit,
                   const ChangeSink& sink, const QueryContext& context);

}  // namespace nearjoin::storage
