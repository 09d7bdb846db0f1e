#include "base/cancellation.h"

#include <gtest/gtest.h>

#include <atomic>

#include "base/parallel.h"

namespace nearjoin {
namespace {

TEST(Cancellation, StopsOnlyTheWorkInItsScope) {
  const std::stop_source source;
  {
    const CancellationScope scope(source.get_token());
    EXPECT_NO_THROW(stop_if_cancelled());
    source.request_stop();
    {
      const auto shield = CancellationScope::never();
      EXPECT_NO_THROW(stop_if_cancelled());
    }
    const CancellationScope inner([] {});
    EXPECT_EQ(CancellationScope::token(), source.get_token());
    EXPECT_THROW(stop_if_cancelled(), Cancelled);
  }
  EXPECT_NO_THROW(stop_if_cancelled());
}

TEST(Cancellation, ReachesTheWorkers) {
  const std::stop_source source;
  const CancellationScope scope(source.get_token());
  std::atomic<int> reached = 0;
  const auto look = [&] { reached += CancellationScope::token() == source.get_token() ? 1 : 0; };
  parallel_for(1000, [&](std::size_t) { run_beside(look, look); });
  EXPECT_EQ(reached, 2000);

  source.request_stop();
  EXPECT_THROW(parallel_for(1000, [&](std::size_t) { look(); }), Cancelled);
  EXPECT_EQ(reached, 2000);
}

}  // namespace
}  // namespace nearjoin
