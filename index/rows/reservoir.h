#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "index/rows/rows.h"

namespace nearjoin {

// A uniform sample of up to kSampleSize values; the same values in the same order give the same sample.
class Reservoir {
 public:
  void offer(std::string_view value) {
    if (++offered_ <= kSampleSize) {
      kept_.emplace_back(value);
      return;
    }
    const auto slot = static_cast<std::uint64_t>(static_cast<__uint128_t>(random_()) * offered_ >> 64);
    if (slot < kSampleSize) kept_[slot] = value;
  }

  Values values() const {
    Values sample;
    for (const std::string& value : kept_) sample.push_back(value);
    return sample;
  }

 private:
  // One word of state, so that a body of one row pays nothing for seeding.
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005, 1442695040888963407, 0> random_;
  std::uint64_t offered_ = 0;
  std::vector<std::string> kept_;
};

}  // namespace nearjoin
