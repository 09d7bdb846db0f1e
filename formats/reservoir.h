#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "formats/row/rows.h"
#include "formats/row/value_parser.h"

namespace nearjoin::formats {

// A uniform sample of values: each draws a lot, and the lowest lots stay, as many as it takes to reach
// kSampleSize values or kSampleBytes. The same values in the same order give the same sample.
class Reservoir {
 public:
  struct Kept {
    std::uint64_t lot = 0;
    std::size_t bytes = 0;
    RawValue::Kind kind = RawValue::Kind::text;
    std::string text;
    std::string read_as;
  };

  void offer(const RawValue& value, std::size_t bytes) {
    if (const std::uint64_t lot = random_(); lot < cut_off_)
      keep({lot, bytes, value.kind, std::string(value.text), std::string(value.read_as)});
  }

  // Drops the highest lots, as far as the rest still reach so many bytes.
  void shrink_to(std::size_t bytes);

  // In no particular order.
  const std::vector<Kept>& kept() const { return kept_; }

 private:
  void keep(Kept value);

  // One word of state, so that a body of one row pays nothing for seeding.
  std::linear_congruential_engine<std::uint64_t, 6364136223846793005, 1442695040888963407, 0> random_;
  std::uint64_t cut_off_ = UINT64_MAX;
  std::size_t bytes_ = 0;
  std::vector<Kept> kept_;  // a heap, the highest lot first
};

}  // namespace nearjoin::formats
