// Newton's method. Each step minimises the quadratic one coefficient at a time, which makes the floors easy.

#include "index/matching/regression.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/cancellation.h"

namespace nearjoin::index::matching {

void Regression::add(std::span<const double> features, bool is_true, double offset) {
  features_.insert(features_.end(), features.begin(), features.end());
  truths_.push_back(is_true);
  offsets_.push_back(offset);
}

std::vector<double> Regression::fit() const {
  constexpr unsigned kSteps = 12;
  constexpr unsigned kSweeps = 300;
  constexpr double kLongestStep = 2;  // where the odds are extreme, the quadratic is a poor guide
  const std::size_t width = terms.size();
  std::vector<double> coefficients(width);
  for (unsigned step = 0; step < kSteps; ++step) {
    std::vector<double> gradient(width);
    std::vector<double> hessian(width * width);
    for (std::size_t i = 0; i < width; ++i) {
      gradient[i] = terms[i].stiffness * (coefficients[i] - terms[i].prior);
      hessian[i * width + i] = terms[i].stiffness;
    }
    for (std::size_t example = 0; example < truths_.size(); ++example) {
      if (example % 1024 == 0) stop_if_cancelled();
      const float* const x = &features_[example * width];
      const double chance =
          1 / (1 + std::exp(-std::inner_product(x, x + width, coefficients.begin(), offsets_[example])));
      for (std::size_t i = 0; i < width; ++i) {
        if (x[i] == 0) continue;
        gradient[i] += (chance - (truths_[example] ? 1 : 0)) * x[i];
        for (std::size_t j = 0; j < width; ++j) hessian[i * width + j] += chance * (1 - chance) * x[i] * x[j];
      }
    }
    const std::vector<double> before = coefficients;
    for (unsigned sweep = 0; sweep < kSweeps; ++sweep) {
      for (std::size_t i = 0; i < width; ++i) {
        const double best = std::clamp(coefficients[i] - gradient[i] / hessian[i * width + i],
                                       before[i] - kLongestStep, before[i] + kLongestStep);
        const double change = std::max(best, terms[i].least) - coefficients[i];
        coefficients[i] += change;
        for (std::size_t j = 0; j < width; ++j) gradient[j] += change * hessian[i * width + j];
      }
    }
  }
  return coefficients;
}

}  // namespace nearjoin::index::matching
