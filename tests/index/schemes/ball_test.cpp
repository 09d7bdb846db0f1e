#include <gtest/gtest.h>

#include "index/schemes/planner.h"
#include "index/search/index.h"

namespace nearjoin {
namespace {

TEST(Ball2, AProbeDoesNotWadeThroughTheRestOfABall) {
  const Settings settings{.threshold = {4}, .algorithm = "ball2"};
  Index index = Index::of(make_scheme(settings, choose_plan(settings, {Use::stored, 1, {}})));
  const Postings one{{"12345678"}, {0}};
  index.apply({}, one, Novelty::all_new);
  Effort effort;
  index.search({one.values, settings.threshold, 1}, {}, [](auto, auto) {}, {&effort, 1});
  EXPECT_LT(effort.candidates, 4 * effort.probes);
}

}  // namespace
}  // namespace nearjoin
