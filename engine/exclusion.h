#pragma once

#include "base/spill.h"
#include "index/join/one_shot.h"

namespace nearjoin::engine {

// Finds the rows of an input that match a row of another, such as a test set. Dedup drops them all, and none
// of them makes it drop a further row.
class Exclusion {
 public:
  // It keeps this much of the join's memory for as long as it lasts.
  static constexpr std::uint64_t kMemory = std::uint64_t{1} << 20;

  Exclusion(const index::OneShot& join, const formats::RowSet& rows, const formats::RowSet& others);

  // The nearest other row, then the first, for the row at a position. The id lasts until the next call.
  std::optional<index::Duplicate> match_of(std::uint64_t position);

  // The same rows, where those that have a match have no value to compare. If the rows were read with
  // their originals, those still tell what it was.
  formats::RowSet blanked(const formats::RowSet& rows, bool have_originals);

 private:
  struct Match {
    index::Distance distance;
    std::uint64_t id = 0;  // its place in `ids_`, counted from 1
  };

  formats::ValueFormat format_;
  SpilledArray<Match> matches_{kMemory / 2};
  SpilledStrings ids_{kMemory / 2};
};

}  // namespace nearjoin::engine
