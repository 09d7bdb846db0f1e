#pragma once

#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <string_view>

#include "index/model/distance.h"

// What searches and joins give back. Sinks run one at a time, their views last only for the call, and a
// sink stops the work by throwing.
namespace nearjoin::index {

// The fields mean what those of Rows mean.
struct Record {
  std::string_view id;
  std::string_view value;
  std::string_view original;
  std::string_view meta;
  std::uint64_t expires_at = 0;  // in milliseconds since 1970; 0 is never
};

struct Match {
  Record record;
  Distance distance;
};

// Counts the work behind one lookup.
struct SearchStats {
  std::uint64_t probes = 0;
  std::uint64_t disk_probes = 0;
  std::uint64_t fingerprints = 0;  // that were sifted for candidates
  std::uint64_t candidates = 0;
  std::string_view fallback;  // the algorithm that the planned one left this query to, if any
  bool scanned = false;       // every value was compared, because probing would have cost more
};

// A list of matches that are read when they are wanted, since together they may not fit in memory.
class MatchSource {
 public:
  virtual ~MatchSource() = default;
  // The match lasts until the next call.
  virtual const Match& at(std::size_t position) = 0;
};

struct Answer {
  MatchSource& source;
  std::size_t first = 0;
  std::size_t listed = 0;
  std::uint64_t total = 0;

  // Nearest first, then oldest; cut at the limit. Each lasts until the next is read.
  auto matches() const {
    return std::views::iota(first, first + listed) |
           std::views::transform([from = &source](std::size_t i) -> const Match& { return from->at(i); });
  }
};

using RecordSink = std::function<void(const Record&)>;
using PairSink = std::function<void(std::string_view older, std::string_view newer, Distance)>;

// A group comes a member at a time, oldest first: `position` runs from 0 to `size` - 1.
using GroupSink = std::function<void(std::string_view id, std::uint64_t position, std::uint64_t size)>;

}  // namespace nearjoin::index
