#include "base/memory_lease.h"

#include <gtest/gtest.h>

#include <list>

#include "base/allowance.h"

namespace nearjoin {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;

TEST(MemoryLease, BatchesShrinkWhenManyAskAtOnce) {
  MemoryPool pool{.limit = 40 * kMiB, .reserve = 12 * kMiB};
  std::list<std::unique_ptr<MemoryLease>> leases;
  std::uint64_t hits = 0;
  for (int i = 0; i < 64; ++i) {
    leases.emplace_back(new MemoryLease(MemoryLease::for_rows(pool, 1'000'000)));
    hits += leases.back()->most_hits();
  }
  EXPECT_LE(pool.leased, pool.limit + pool.reserve);
  EXPECT_LE(hits * kHitBytes, pool.limit + pool.reserve);
  EXPECT_EQ(leases.back()->batch_rows(), 64U);
  leases.clear();
  EXPECT_EQ(pool.leased, 0U);
}

TEST(MemoryLease, LargeWorkLeavesTheReserveToSmallWork) {
  MemoryPool pool{.limit = 40 * kMiB, .reserve = 12 * kMiB};
  std::list<MemoryLease> large;
  while (large.size() < 8) large.emplace_back(pool, pool.limit);
  EXPECT_EQ(MemoryLease::for_rows(pool, 1000).batch_rows(), 1024U);
  Allowance allowance(pool);
  EXPECT_TRUE(allowance.take(2 * kMiB));
  EXPECT_GT(pool.leased, pool.limit + kMiB);
  EXPECT_FALSE(allowance.take(2 * kMiB));
}

}  // namespace
}  // namespace nearjoin
