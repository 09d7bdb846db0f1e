#include "base/query_context.h"

#include <gtest/gtest.h>

namespace nearjoin {
namespace {

TEST(QueryContext, ADerivedOneKeepsAllElse) {
  MemoryPool pool{.limit = 800};
  const MemoryLease lease(pool, 100);
  int checks = 0;
  double done = 0;
  const QueryContext root{.between_steps = [&] { ++checks; },
                          .progress = [&](double share) { done = share; }};
  const QueryContext leased = root.with(lease);
  const QueryContext heating = leased.with(CachePolicy::lookup);
  const QueryContext last = heating.also_checking([&] { checks += 10; });
  last.check();
  last.report(0.5);
  EXPECT_EQ(checks, 11);
  EXPECT_EQ(done, 0.5);
  EXPECT_EQ(last.lease, &lease);
  EXPECT_EQ(last.cache, CachePolicy::lookup);
  EXPECT_EQ(leased.cache, CachePolicy::bulk);
}

TEST(QueryContext, ADerivedOnePollsForCancellation) {
  const std::stop_source source;
  const CancellationScope scope(source.get_token());
  const QueryContext root;
  EXPECT_NO_THROW(root.with_most_hits(1).check());
  source.request_stop();
  EXPECT_THROW(root.with_most_hits(1).check(), Cancelled);
}

}  // namespace
}  // namespace nearjoin
