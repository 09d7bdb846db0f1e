#include "index/schemes/scheme.h"

#include "index/schemes/hamming/schemes.h"

namespace nearjoin {

std::unique_ptr<Scheme> make_scheme(const Settings& settings, const Plan& plan) {
  if (plan.algorithm == Algorithm::naive) return hamming::make_naive(settings);
  return hamming::make_multi_index(settings, plan);
}

}  // namespace nearjoin
