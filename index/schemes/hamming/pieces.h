#pragma once

#include <span>
#include <vector>

#include "index/schemes/hamming/piece_plan.h"

// How a radius is shared among pieces, and what probing them costs.
namespace nearjoin::index::hamming {

// A piece of reach k is probed within radius k - 1, and not at all if k is 0. Two codes within d agree on
// some piece that closely if the reaches add up to d + 1.
struct Reaches {
  std::vector<unsigned> of_piece;
  double nanoseconds = 0;  // predicted, for one query
};

// The cheapest reaches for a radius, among `indexed` codes of `words` words.
Reaches share_radius(std::span<const Piece> pieces, unsigned radius, double indexed, unsigned words);

// Reaches that differ by at most one, the larger first.
std::vector<unsigned> even_reaches(unsigned pieces, unsigned radius);

}  // namespace nearjoin::index::hamming
