#include "index/schemes/jaccard/token_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace nearjoin::index::jaccard {
namespace {

// Returns a number that sorts as the token does, with its key in the low half.
std::uint64_t ranked(std::span<const std::uint16_t> ranks, TokenHash token) {
  return std::uint64_t{ranks[key_of(token) & (ranks.size() - 1)]} << 32 | key_of(token);
}

// Has no branch that depends on the tokens.
template <std::size_t Most>
void list_short_prefix(std::span<const std::uint16_t> ranks, std::string_view set,
                       std::span<std::uint32_t> keys) {
  std::array<std::uint64_t, Most> first{};
  first.fill(~std::uint64_t{0});
  for (std::uint32_t i = 0; i < token_count(set); ++i) {
    std::uint64_t later = ranked(ranks, token_at(set, i));
    for (std::uint64_t& place : first) {
      const std::uint64_t least = std::min(place, later);
      later += std::exchange(place, least) - least;
    }
  }
  std::copy_n(first.begin(), keys.size(), keys.begin());
}

}  // namespace

std::uint32_t prefix_length(std::uint32_t size, std::uint32_t smallest_partner, Distance threshold) {
  return size - std::clamp(least_overlap(size, smallest_partner, threshold), 1U, size) + 1;
}

TokenOrder::TokenOrder(std::span<const std::uint32_t> common) {
  std::vector<std::uint16_t> ranks(std::bit_ceil(16 * common.size()));
  for (std::size_t i = 0; i < common.size(); ++i) ranks[common[i] & (ranks.size() - 1)] = i + 1;
  ranks_ = std::make_shared<std::vector<std::uint16_t>>(std::move(ranks));
}

void TokenOrder::list_prefix(std::string_view set, std::span<std::uint32_t> keys) {
  const std::span<const std::uint16_t> ranks = *ranks_;
  if (keys.size() <= 4) return list_short_prefix<4>(ranks, set, keys);
  if (keys.size() <= 8) return list_short_prefix<8>(ranks, set, keys);
  common_.clear();
  auto next = keys.begin();
  for (std::uint32_t i = 0; i < token_count(set) && next != keys.end(); ++i) {
    if (const std::uint64_t token = ranked(ranks, token_at(set, i)); token > UINT32_MAX) {
      common_.push_back(token);
    } else {
      *next++ = token;
    }
  }
  const auto end = common_.begin() + (keys.end() - next);
  std::partial_sort(common_.begin(), end, common_.end());
  std::copy(common_.begin(), end, next);
}

}  // namespace nearjoin::index::jaccard
