#include "index/search/index.h"

#include <gtest/gtest.h>

#include "index/schemes/planner.h"

namespace nearjoin::index {
namespace {

TEST(Index, ABatchOfWideCodesIsBoundedOverAllTables) {
  constexpr std::size_t kCount = 100'000;
  for (const unsigned bits : {64U, 1024U, 4096U}) {
    const Settings settings{.threshold = {bits / 32}, .bits = bits, .algorithm = "splitting"};
    const Index index = Index::of(make_scheme(settings, choose_plan(settings, {Use::stored, kCount, {}})));
    const std::string code(bits / 8, 'x');
    const std::size_t batch = index.batch_limit(kCount, [&](std::size_t) { return std::string_view(code); });
    const std::size_t bytes = batch * index.tables.size() * code.size();
    EXPECT_LT(bytes, 32U << 20) << bits;
    EXPECT_TRUE(batch == kCount || bytes > 8U << 20) << bits;
  }
}

}  // namespace
}  // namespace nearjoin::index
