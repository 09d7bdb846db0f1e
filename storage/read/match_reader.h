#pragma once

#include <span>
#include <utility>
#include <vector>

#include "storage/state/version.h"

namespace nearjoin::storage {

// Turns a list of hits on records into matches, fetching the records a batch at a time, and large ones
// singly.
class MatchReader final : public index::MatchSource {
 public:
  // So many are fetched at once, so that cold pages are shared.
  static constexpr std::size_t kBatchRecords = 4096;

  // `newer` gives the records from the version's next seq on, counted from there.
  MatchReader(const Version& version, std::span<const index::Hit> hits, Detail detail,
              const QueryContext& context, std::function<index::Record(std::size_t)> newer = {})
      : version_(version), hits_(hits), detail_(detail), context_(context), newer_(std::move(newer)) {}

  const index::Match& at(std::size_t position) override;

  // These two go through the list in order.
  const index::Match& next() { return at(given_++); }
  index::Answer next_answer(std::size_t listed, std::uint64_t total) {
    return {*this, std::exchange(given_, given_ + listed), listed, total};
  }

 private:
  void fetch_from(std::size_t position);

  const Version& version_;
  std::span<const index::Hit> hits_;
  Detail detail_;
  const QueryContext& context_;
  std::function<index::Record(std::size_t)> newer_;
  std::size_t given_ = 0;
  std::size_t first_fetched_ = 0;
  FetchedRecords fetched_;
  FetchedRecords large_;
  index::Match match_;
};

}  // namespace nearjoin::storage
