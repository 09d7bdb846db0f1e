#pragma once

#include <any>
#include <span>

#include "index/schemes/planner.h"
#include "index/schemes/scheme.h"

namespace nearjoin {

// What a plan is made from.
class Planning {
 public:
  Planning(const Settings& wanted, const Workload& workload)
      : settings(wanted),
        use(workload.use),
        values(static_cast<double>(workload.values)),
        sample(workload.sample) {}

  // A metric's study of the sample, made on first use and shared by its algorithms.
  template <typename Profile>
  const Profile& profile() const {
    if (!profile_.has_value()) profile_.emplace<Profile>(settings, sample);
    return *std::any_cast<Profile>(&profile_);
  }

  const Settings& settings;
  Use use;
  double values;
  const Values& sample;

 private:
  mutable std::any profile_;
};

struct Estimate {
  Cost cost;
  double nanoseconds = 0;  // to post one value and to look it up, in the way of the planning's Use
  double entries = 0;      // that one value is stored under, if that can be very many
};

// An algorithm, as the planner sees it.
struct Recipe {
  Algorithm algorithm;
  Plan (*plan)(const Planning&);
  Estimate (*estimate)(const Planning&, const Plan&);
  std::unique_ptr<Scheme> (*make)(const Settings&, const Plan&);
};

// Of the algorithms that fit a metric; `naive` is first.
std::span<const Recipe* const> recipes_for(Metric metric);

// Predicted nanoseconds to make, sort and keep one entry of `width` words.
inline double posting_time(Use use, unsigned width) {
  return use == Use::stored ? 120 + 50 * width : 60 + 35 * width;
}

// How many of `keys` keys get at least one of `entries` entries.
double occupied_keys(double keys, double entries);

}  // namespace nearjoin
