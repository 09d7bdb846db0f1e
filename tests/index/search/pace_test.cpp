#include <gtest/gtest.h>

#include "index/search/paced_batches.h"

namespace nearjoin::index {
namespace {

std::size_t size_reached(double fixed_seconds, double item_seconds) {
  PacedBatches pace(64, 1000);
  for (int batch = 0; batch < 50; ++batch) {
    const std::size_t size = std::min<std::size_t>(pace.size(), 100'000);
    pace.adapt(size, {size, 0},
               std::chrono::duration<double>(fixed_seconds + item_seconds * static_cast<double>(size)));
  }
  return pace.size();
}

TEST(PacedBatches, GrowWhereEachReadsTheWholeIndex) { EXPECT_GE(size_reached(8, 1e-6), 100'000U); }

TEST(PacedBatches, StayShortWhereTimeGoesByTheItem) { EXPECT_LE(size_reached(0, 1e-3), 4096U); }

}  // namespace
}  // namespace nearjoin::index
