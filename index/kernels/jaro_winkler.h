#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string_view>
#include <vector>

#include "index/kernels/match_masks.h"
#include "index/model/distance.h"

namespace nearjoin::index {

// Each code point of a common prefix, up to so many, takes a tenth off Jaro's distance.
inline constexpr std::uint32_t kLongestWinklerPrefix = 4;
// It does so only where that distance is below this one.
inline constexpr Distance kWinklerCutoff{3, 10};

// One string, made ready to be compared with many by Jaro-Winkler. Strings are valid UTF-8, and not empty.
class JaroWinklerPattern {
 public:
  // The text must outlive the calls of `distance` that follow.
  void assign(std::string_view utf8);

  // Gives 1 minus the similarity, in time linear in the lengths. May throw Cancelled. Past 850,000 code
  // points the fraction may not fit, and is rounded up to the next that does, which meets the same
  // thresholds.
  Distance distance(std::string_view utf8);

 private:
  struct Matches {
    std::uint32_t count = 0;
    std::uint32_t out_of_order = 0;
  };

  // A code point matches the first equal one of the text that is free, and at most `window` places away.
  Matches match_short(std::string_view utf8, std::uint32_t window) const;
  Matches match_long(std::string_view utf8, std::uint32_t window);
  void link_occurrences();

  std::string_view text_;
  std::uint32_t length_ = 0;  // in code points
  MatchMasks masks_;          // if the text fits

  // For long strings, and made when first needed: the places of each code point, as a linked list.
  using Places = boost::unordered_flat_map<char32_t, std::uint32_t>;
  Places first_;
  std::vector<std::uint32_t> next_;
  // Room for one comparison.
  Places first_free_;
  std::vector<bool> is_taken_;
  std::vector<char32_t> matched_;
};

}  // namespace nearjoin::index
