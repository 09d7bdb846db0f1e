#pragma once

#include <vector>

#include "index/schemes/keyed/key_generator.h"

namespace nearjoin::index::keyed {

// The values that plans are made from: the sample's distinct ones in random order, or made-up ones if it has
// none.
class Sample {
 public:
  Sample(const Settings& settings, const Values& sample);

  // How many of them a trial takes: enough that it has a few pairs for each of the job's `values` values.
  std::size_t trial_size(double values) const;

  std::size_t size() const { return values_.size(); }
  std::string_view operator[](std::size_t i) const { return values_[i]; }
  Sketch sketch(std::size_t i) const { return sketches_[i]; }

 private:
  Values values_;
  std::vector<Sketch> sketches_;
};

// Predicts the nanoseconds to fetch a candidate of this size and so many bytes, and to find it too far away.
double verifying_time(const Planning& planning, const Verifier& verifier, std::uint32_t size,
                      std::size_t bytes);

}  // namespace nearjoin::index::keyed
