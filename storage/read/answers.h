#pragma once

#include <span>
#include <vector>

#include "storage/version.h"

namespace nearjoin {

// Turns a list of hits on records into matches, fetching the records a batch at a time.
class MatchReader {
 public:
  // `newer` holds the records from the version's next seq on.
  MatchReader(const Version& version, std::span<const Hit> hits, Detail detail, Traffic traffic,
              std::span<const Record> newer = {})
      : version_(version), hits_(hits), detail_(detail), traffic_(traffic), newer_(newer) {}

  // The next `count`; they last until the next call.
  std::span<const Match> next(std::size_t count);

 private:
  const Version& version_;
  std::span<const Hit> hits_;  // not yet given out
  Detail detail_;
  Traffic traffic_;
  std::span<const Record> newer_;
  FetchedRecords fetched_;
  std::vector<Match> matches_;
  std::size_t given_ = 0;  // of the matches
};

// How many records to fetch at once: many ids, so that cold pages are shared, but few of what may be large.
constexpr std::size_t fetch_size(Detail detail) { return detail == Detail::id ? 4096 : 128; }

}  // namespace nearjoin
