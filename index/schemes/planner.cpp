#include "index/schemes/planner.h"

#include <algorithm>
#include <limits>

#include "index/metrics/hamming.h"
#include "index/schemes/hamming/bit_profile.h"
#include "index/schemes/hamming/pieces.h"

namespace nearjoin {
namespace {

constexpr unsigned kMostPieces = 64;

// Joins that a scan finishes in this time are not worth planning.
constexpr double kTrivialNanoseconds = 300'000;

double posting_time(Use use, unsigned words) {
  return use == Use::stored ? 80 + 40 * words : 40 + 10 * words;
}

// For each value.
double predicted_time(const Settings& settings, const Workload& workload, const Plan& plan) {
  const unsigned words = words_for(settings.bits);
  const auto values = static_cast<double>(workload.values);
  if (plan.algorithm == Algorithm::naive)
    return hamming::scan_time(values, words) + posting_time(workload.use, words);
  return hamming::share_radius(plan.pieces, settings.threshold.numerator, values, words).nanoseconds +
         static_cast<double>(plan.pieces.size()) * posting_time(workload.use, words);
}

}  // namespace

Plan choose_plan(const Settings& settings, const Workload& workload) {
  const unsigned radius = std::min(settings.threshold.numerator, settings.bits);
  const auto values = static_cast<double>(workload.values);
  const bool forced = settings.algorithm != Algorithm::automatic;
  Plan best;
  double best_time = predicted_time(settings, workload, best);
  if (settings.algorithm == Algorithm::naive || (!forced && best_time * values < kTrivialNanoseconds))
    return best;
  if (forced) best_time = std::numeric_limits<double>::infinity();

  const hamming::BitProfile profile(settings.bits, workload.sample);
  for (unsigned count = std::min({radius + 1, settings.bits, kMostPieces}); count > 0; --count) {
    std::vector<unsigned> radii(count);
    for (unsigned i = 0; i < count; ++i) radii[i] = (radius + count - i) / count - 1;
    if (radii[0] > 4 && best_time < std::numeric_limits<double>::infinity()) break;
    Plan plan{Algorithm::multi_index};
    profile.deal(radii, values, plan);
    const double time = predicted_time(settings, workload, plan);
    if (time >= best_time) continue;
    best = std::move(plan);
    best_time = time;
  }
  return best;
}

bool is_worth_rebuilding(const Settings& settings, const Workload& workload, const Plan& current,
                         const Plan& candidate) {
  const hamming::BitProfile profile(settings.bits, workload.sample);
  return predicted_time(settings, workload, candidate) * 1.25 <
         predicted_time(settings, workload, profile.appraise(current));
}

}  // namespace nearjoin
