#pragma once

#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "index/model/distance.h"

// A set is its tokens' hashes, each once, in ascending order. Its distance from another is the share of
// their union that only one of them has.
namespace nearjoin::index {

// XXH3-128 of a token's normalised UTF-8. Stored as it lies in memory, so it can never change.
struct TokenHash {
  std::uint64_t high;
  std::uint64_t low;

  auto operator<=>(const TokenHash&) const = default;
};

inline std::uint32_t token_count(std::string_view set) { return set.size() / sizeof(TokenHash); }

inline TokenHash token_at(std::string_view set, std::size_t position) {
  TokenHash token{};
  std::memcpy(&token, set.data() + position * sizeof token, sizeof token);
  return token;
}

// How many tokens two sets of these sizes must share to lie within the limit.
std::uint32_t least_overlap(std::uint32_t size, std::uint32_t other_size, Distance limit);

// Returns nothing if the distance is past the limit. Neither set may be empty.
std::optional<Distance> jaccard_distance(std::string_view set, std::string_view other, Distance limit);

}  // namespace nearjoin::index
