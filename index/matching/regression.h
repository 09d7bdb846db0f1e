#pragma once

#include <span>
#include <vector>

namespace nearjoin::index::matching {

// Logistic regression whose coefficients each have a prior and a floor.
class Regression {
 public:
  struct Term {
    double prior = 0;
    double stiffness = 1;  // one over the prior's variance
    double least = 0;
  };

  explicit Regression(std::size_t width) : terms(width) {}

  // The offset is added to the example's log odds.
  void add(std::span<const double> features, bool is_true, double offset = 0);
  std::vector<double> fit() const;

  std::vector<Term> terms;

 private:
  std::vector<float> features_;
  std::vector<bool> truths_;
  std::vector<double> offsets_;
};

}  // namespace nearjoin::index::matching
