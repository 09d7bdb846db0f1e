#pragma once

#include "index/schemes/recipe.h"

// The planning half of multi_index.
namespace nearjoin::hamming {

// Picks how many pieces there are, and which bits each gets.
Plan plan_pieces(const Planning& planning);

Estimate estimate_pieces(const Planning& planning, const Plan& plan);

}  // namespace nearjoin::hamming
