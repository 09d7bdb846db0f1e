#pragma once

#include <optional>

#include "base/smallest.h"
#include "storage/read/match_reader.h"
#include "storage/read/selection.h"

namespace nearjoin::storage {

// The matches of one value, nearest and then oldest first, where they may be too many to hold. Each page is
// a search of its own, for the best of those that come after the page before, and is as long as the working
// memory allows at that moment.
class PagedMatches final : public index::MatchSource {
 public:
  struct Query {
    std::string_view value;
    index::Distance threshold;
    Seq except = kNoSeq;
    Selection* selection = nullptr;  // of the records that count, unless all do
  };

  // The query must have at least `count` matches.
  PagedMatches(const Version& version, Query query, std::uint64_t count, Detail detail,
               const QueryContext& context)
      : version_(version), query_(query), count_(count), detail_(detail), context_(context) {}

  // It is quick only for positions that ascend.
  const index::Match& at(std::size_t position) override;

 private:
  using Page = Smallest<index::Hit, decltype(index::kNearerThenOlder)>;

  void find_page(index::Hit first);

  const Version& version_;
  Query query_;
  std::uint64_t count_;
  Detail detail_;
  const QueryContext& context_;
  std::size_t first_position_ = 0;  // of the page
  std::optional<MemoryLease> lease_;
  Page page_{1};
  std::optional<MatchReader> reader_;  // of the page, once there is one
};

}  // namespace nearjoin::storage
