#pragma once

#include <memory>

#include "index/schemes/hamming/piece_rule.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index::hamming {

// The self-join of multi_index. The layout must outlive what this returns.
SweepMaker sweeps_of_pieces(const PieceLayout& layout, PieceRule rule, ValueSpan values, Distance threshold);

}  // namespace nearjoin::index::hamming
