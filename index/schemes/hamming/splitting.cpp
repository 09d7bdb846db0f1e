// splitting: the code is cut into d + 1 pieces, so two codes within d share one, and the first that they
// share owns the pair. That is multi_index with no flips and the bits as they come.

#include "index/schemes/hamming/pieces.h"
#include "index/schemes/hamming/schemes.h"

namespace nearjoin::index::hamming {
namespace {

// If the radius is the whole width, the last piece is empty, and all codes share it.
PiecePlan plan(const Planning& planning) {
  const unsigned count = radius_of(planning.settings) + 1;
  PiecePlan plan;
  for (unsigned i = 0; i < count; ++i) {
    const unsigned bits = std::min((planning.settings.bits + count - 1 - i) / count, 64U);
    plan.pieces.push_back({bits, static_cast<double>(bits)});
  }
  return plan;
}

}  // namespace

SchemeFactory splitting() {
  SchemeFactory factory = multi_index();
  factory.algorithm = "splitting";
  factory.choose = plan;
  return factory;
}

}  // namespace nearjoin::index::hamming
