#pragma once

#include "index/schemes/hamming/pieces.h"
#include "index/schemes/scheme_factory.h"

// The planning half of multi_index.
namespace nearjoin::index::hamming {

// Picks how many pieces there are, and which bits each gets.
PiecePlan plan_pieces(const Planning& planning);

// The plan's pieces, with the entropy that they have on the sample, if that is worth finding out.
std::vector<Piece> appraise_pieces(const Planning& planning, const PiecePlan& plan);

Estimate estimate_pieces(const Planning& planning, const PiecePlan& plan);

}  // namespace nearjoin::index::hamming
