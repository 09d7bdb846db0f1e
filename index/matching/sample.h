#pragma once

#include "index/graph/cohesion.h"
#include "index/matching/survey.h"

namespace nearjoin::index::matching {

// Pairs of the survey's rows that stand for all its pairs. Nearly all matches are among the neighbours, which
// share rare words. The others are drawn at random. This sample only teaches: the rule finds the pairs
// exactly.
struct Sample {
  std::vector<NodePair>
      pairs;  // with two tables, `a` is of the first; a row with copies is paired with itself
  std::vector<double> weights;  // how many pairs each stands for
  std::size_t neighbours = 0;   // which come first
  double unit = 1;              // the weight of a close neighbour
  double all_pairs = 0;
};

Sample sample_pairs(const Survey& survey);

}  // namespace nearjoin::index::matching
