// anchors: of the strings that one deletion leaves, the one with the smallest key is a string's home. The
// homes form a deletion covering code, found without storing it. A query probes the homes of its ball, which
// are fewer than the ball's strings.

#include <algorithm>

#include "index/schemes/edit/ball.h"

namespace nearjoin::index::edit {
namespace {

// The smallest keys would crowd into few key ranges, so they are spread once more.
std::uint32_t home_of(Folded string) {
  std::uint32_t least = ~std::uint32_t{0};
  for (unsigned after = 0; after < size_of(string); ++after)
    least = std::min(least, keyed::key_of(without(string, after)));
  return keyed::key_of(least);
}

}  // namespace

SchemeFactory anchors(EditModel model) {
  return ball_factory("anchors", ShortKeys::of<OneKeyEach<home_of>>(model));
}

}  // namespace nearjoin::index::edit
