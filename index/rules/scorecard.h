#pragma once

#include <optional>
#include <vector>

#include "base/text_map.h"
#include "index/model/distance.h"

namespace nearjoin::index {

// The part of a rule that adds up evidence. Each item measures a field, and earns a weight for how near the
// two rows are in it; a blank earns nothing. Weights and distances are whole millionths, so a score is exact.
struct Scorecard {
  struct Point {
    std::int64_t distance = 0;
    std::int64_t weight = 0;
  };

  struct Item {
    std::size_t clause = 0;    // which measures it
    std::vector<Point> curve;  // nearest first; straight between the points, and level beyond them
    // The field that people mix up with this one, such as the surname for a first name.
    std::optional<std::size_t> swapped_part;
    // The most that a pair earns if either row has this common value.
    TextMap<std::int64_t> caps;
    std::int64_t lowest_cap = INT64_MAX;
    std::int64_t most = 0;  // that any pair earns

    std::int64_t weight_at(Distance distance) const;
  };

  // What some of the items must add up to.
  struct Bar {
    std::vector<std::size_t> items;
    std::int64_t needed = 0;
  };

  std::vector<Item> items;
  std::vector<Bar> bars;  // the first has every item
  // Rows that are equal in every item pass all bars, if at least so many items are filled.
  std::size_t enough_equal = SIZE_MAX;
};

}  // namespace nearjoin::index
