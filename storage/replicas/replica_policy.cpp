#include "storage/replicas/replica_policy.h"

#include <algorithm>

namespace nearjoin::storage {
namespace {

// The hysteresis. A range must beat a replica by this factor, and by a few reads, which chance alone would
// give it.
constexpr double kFactor = 1.5;
constexpr double kReadsByChance = 3;

double density(double heat, std::uint64_t bytes) {
  return heat / static_cast<double>(std::max<std::uint64_t>(bytes, 1));
}

}  // namespace

ReplicaMoves choose_moves(std::span<const RangeLoad> ranges, std::int64_t room, std::uint64_t most_bytes) {
  std::vector<std::pair<double, std::size_t>> replicas;  // coldest first
  std::vector<std::pair<double, std::size_t>> others;    // hottest first
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const double rank = density(ranges[i].heat, ranges[i].bytes);
    if (!ranges[i].replicated) {
      others.emplace_back(-rank, i);
    } else if (ranges[i].bytes > 0) {
      replicas.emplace_back(rank, i);
    }
  }
  ReplicaMoves moves;
  if (others.empty() && room >= 0) return moves;
  std::sort(replicas.begin(), replicas.end());
  std::sort(others.begin(), others.end());
  const auto bytes_of = [&](std::size_t i) { return static_cast<std::int64_t>(ranges[i].bytes); };

  auto slackest = replicas.begin();
  for (; room < 0 && slackest != replicas.end(); ++slackest) room += bytes_of(slackest->second);

  std::uint64_t made = 0;
  for (auto other = others.begin(); other != others.end() && made < most_bytes; ++other) {
    const RangeLoad& range = ranges[other->second];
    const double beats = density(range.heat - kReadsByChance, range.bytes) / kFactor;
    std::int64_t left = room - bytes_of(other->second);
    auto kept = slackest;
    for (; left < 0 && kept != replicas.end() && kept->first < beats; ++kept) left += bytes_of(kept->second);
    if (left < 0) continue;
    moves.make.push_back(other->second);
    made += range.bytes;
    room = left;
    slackest = kept;
  }
  for (auto dropped = replicas.begin(); dropped != slackest; ++dropped) moves.drop.push_back(dropped->second);
  return moves;
}

}  // namespace nearjoin::storage
