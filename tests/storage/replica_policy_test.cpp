#include "storage/replicas/replica_policy.h"

#include <gmock/gmock.h>

#include <random>

namespace nearjoin::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t kNoCap = ~std::uint64_t{0};

ReplicaMoves moves_for(const std::vector<RangeLoad>& ranges, std::int64_t room,
                       std::uint64_t most_bytes = kNoCap) {
  return choose_moves(ranges, room, most_bytes);
}

TEST(ReplicaPolicy, FillsFreeMemoryByHeatForEachByteBeforeReplacingAnything) {
  const ReplicaMoves moves = moves_for({{100, 0, true}, {100, 50}, {10, 20}, {100, 0}, {100, 0}}, 250);
  EXPECT_THAT(moves.make, ElementsAre(2, 1, 3));
  EXPECT_THAT(moves.drop, IsEmpty());
}

TEST(ReplicaPolicy, ReplacesTheSlackestAndNoMoreThanItMust) {
  const ReplicaMoves moves = moves_for({{100, 9, true}, {100, 1, true}, {100, 5, true}, {150, 900}}, 0);
  EXPECT_THAT(moves.make, ElementsAre(3));
  EXPECT_THAT(moves.drop, ElementsAre(1, 2));
}

TEST(ReplicaPolicy, ASmallLeadOrAStrayReadMovesNothing) {
  EXPECT_THAT(moves_for({{100, 1000, true}, {100, 1400}}, 0).make, IsEmpty());
  EXPECT_THAT(moves_for({{100, 0, true}, {100, 2}}, 0).make, IsEmpty());
}

TEST(ReplicaPolicy, DropsNothingForARangeThatWouldStillNotFit) {
  EXPECT_THAT(moves_for({{100, 0, true}, {100, 1000, true}, {200, 100}}, 0).drop, IsEmpty());
}

TEST(ReplicaPolicy, AnOverdraftIsPaidByTheColdest) {
  EXPECT_THAT(moves_for({{100, 7, true}, {100, 3, true}, {100, 5, true}}, -101).drop, ElementsAre(1, 2));
}

TEST(ReplicaPolicy, StopsAtTheCap) {
  EXPECT_THAT(moves_for({{100, 1}, {100, 3}, {100, 2}}, 1000, 150).make, ElementsAre(1, 2));
}

TEST(ReplicaPolicy, StaysWithinItsRoomAndComesToRest) {
  std::mt19937 random(1);
  std::vector<RangeLoad> ranges(500);
  for (RangeLoad& range : ranges)
    range = {50 + random() % 100, static_cast<float>(random() % 1000), random() % 4 == 0};
  std::int64_t room = -1000;
  for (int round = 0; round < 5; ++round) {
    const ReplicaMoves moves = moves_for(ranges, room);
    for (const std::size_t i : moves.drop) room += static_cast<std::int64_t>(ranges[i].bytes);
    for (const std::size_t i : moves.make) room -= static_cast<std::int64_t>(ranges[i].bytes);
    for (const std::size_t i : moves.drop) ranges[i].replicated = false;
    for (const std::size_t i : moves.make) ranges[i].replicated = true;
    EXPECT_GE(room, 0);
  }
  EXPECT_THAT(moves_for(ranges, room).make, IsEmpty());
}

}  // namespace
}  // namespace nearjoin::storage
