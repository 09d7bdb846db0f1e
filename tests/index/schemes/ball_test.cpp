#include <gtest/gtest.h>

#include "index/schemes/planner.h"
#include "index/search/index.h"

namespace nearjoin::index {
namespace {

TEST(Ball2, AProbeDoesNotWadeThroughTheRestOfABall) {
  const Settings settings{.threshold = {4}, .algorithm = "ball2"};
  Index index = Index::of(make_scheme(settings, choose_plan(settings, {Use::stored, 1, {}})));
  const Postings one{{"12345678"}, {0}};
  index.apply({}, one, InsertMode::all_new);
  SearchStats stats;
  index.search({one.values, settings.threshold, 1}, {}, [](auto, auto) {}, {&stats, 1});
  EXPECT_LT(stats.candidates, 4 * stats.probes);
}

}  // namespace
}  // namespace nearjoin::index
