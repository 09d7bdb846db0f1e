#pragma once

#include "index/schemes/recipe.h"

// The algorithms for strings and sets, a file each.
namespace nearjoin {

namespace keyed {
extern const Recipe kNaive;
}

namespace edit {
extern const Recipe kSplitting;
extern const Recipe kSubsequence;
extern const Recipe kBall1;
extern const Recipe kBall2;
extern const Recipe kAnchors;
}  // namespace edit

namespace jaccard {
extern const Recipe kPrefix;
extern const Recipe kSplitting;
}  // namespace jaccard

}  // namespace nearjoin
