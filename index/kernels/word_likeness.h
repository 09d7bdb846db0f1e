#pragma once

#include <string_view>

#include "index/kernels/edit_distance.h"

namespace nearjoin::index {

// Tells how surely two different words stand for the same, through a typo, an abbreviation or a longer form.
// Words with digits are codes, and a code with another digit is another code. For one thread.
class WordLikeness {
 public:
  // From 0 to 100, and the same both ways. The words are normalised.
  unsigned percent(std::string_view one, std::string_view other);

 private:
  EditPattern pattern_{{.substitutes = true, .swaps = true}};
};

bool has_digit(std::string_view word);

}  // namespace nearjoin::index
