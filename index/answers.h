#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "index/distance.h"

// What searches and joins give back. Sinks run one at a time, their views last only for the call, and a
// sink stops the work by throwing.
namespace nearjoin {

// The fields mean what those of Rows mean.
struct Record {
  std::string_view id;
  std::string_view value;
  std::string_view original;
  std::string_view meta;
};

struct Match {
  Record record;
  Distance distance;
};

// The work behind one lookup.
struct Effort {
  std::uint64_t probes = 0;
  std::uint64_t disk_probes = 0;
  std::uint64_t candidates = 0;
  bool scanned = false;  // every value was compared, because probing would have cost more
};

struct Answer {
  std::span<const Match> matches;  // nearest first, then oldest; cut at the limit
  std::uint64_t total = 0;
};

using RecordSink = std::function<void(const Record&)>;
using PairSink = std::function<void(std::string_view older, std::string_view newer, Distance)>;

// A group comes a member at a time, oldest first: `position` runs from 0 to `size` - 1.
using GroupSink = std::function<void(std::string_view id, std::uint64_t position, std::uint64_t size)>;

}  // namespace nearjoin
