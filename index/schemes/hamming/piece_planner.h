#pragma once

#include "index/schemes/recipe.h"

// The planning half of multi_index.
namespace nearjoin::hamming {

// Picks how many pieces there are, and which bits each gets.
Plan plan_pieces(const Planning& planning);

// The plan's pieces, with the entropy that they have on the sample, if that is worth finding out.
std::vector<Piece> appraise_pieces(const Planning& planning, const Plan& plan);

Estimate estimate_pieces(const Planning& planning, const Plan& plan);

}  // namespace nearjoin::hamming
