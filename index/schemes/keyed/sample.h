#pragma once

#include <vector>

#include "index/schemes/keyed/key_generator.h"

namespace nearjoin::index::keyed {

// The values that plans are made from: the sample's distinct ones in random order, or made-up ones if it has
// none.
class Sample {
 public:
  Sample(const Settings& settings, const Values& sample);

  // So many that each of `values` values has a few pairs among them to stand for its own.
  std::size_t trial_size(double values) const;

  std::size_t size() const { return values_.size(); }
  std::string_view operator[](std::size_t i) const { return values_[i]; }
  Sketch sketch(std::size_t i) const { return sketches_[i]; }

 private:
  Values values_;
  std::vector<Sketch> sketches_;
};

}  // namespace nearjoin::index::keyed
