#pragma once

#include <vector>

#include "index/schemes/hamming/arrangement.h"
#include "index/schemes/hamming/piece_plan.h"

namespace nearjoin::index::hamming {

// Where the pieces lie in an arranged code.
struct PieceLayout {
  unsigned bits;
  Arrangement arrangement;
  std::vector<Piece> pieces;
  std::vector<unsigned> offsets;

  unsigned words() const { return arrangement.words(); }
};

}  // namespace nearjoin::index::hamming
