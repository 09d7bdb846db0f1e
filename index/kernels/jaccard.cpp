#include "index/kernels/jaccard.h"

namespace nearjoin::index {

// With similarity t, the overlap is at least t / (1 + t) of the two sizes together.
std::uint32_t least_overlap(std::uint32_t size, std::uint32_t other_size, Distance limit) {
  if (limit.numerator >= limit.denominator) return 0;
  const std::uint64_t shared = limit.denominator - limit.numerator;
  const std::uint64_t whole = shared + limit.denominator;
  return (shared * (size + other_size) + whole - 1) / whole;
}

std::optional<Distance> jaccard_distance(std::string_view set, std::string_view other, Distance limit) {
  const std::uint32_t size = token_count(set);
  const std::uint32_t other_size = token_count(other);
  const std::uint32_t needed = least_overlap(size, other_size, limit);
  if (needed > size || needed > other_size) return std::nullopt;
  std::uint32_t overlap = 0;
  for (std::uint32_t i = 0, j = 0; i < size && j < other_size;) {
    if (i - overlap > size - needed || j - overlap > other_size - needed) return std::nullopt;
    // Which is smaller cannot be predicted, so nothing branches on it.
    const auto number = [](TokenHash token) { return __uint128_t{token.high} << 64 | token.low; };
    const __uint128_t ours = number(token_at(set, i));
    const __uint128_t theirs = number(token_at(other, j));
    i += ours <= theirs ? 1 : 0;
    j += theirs <= ours ? 1 : 0;
    overlap += ours == theirs ? 1 : 0;
  }
  if (overlap < needed) return std::nullopt;
  return Distance{size + other_size - 2 * overlap, size + other_size - overlap};
}

}  // namespace nearjoin::index
