#include "index/kernels/simhash.h"

#include <algorithm>
#include <array>

namespace nearjoin::index {

std::uint64_t simhash(std::span<const std::uint64_t> hashes) {
  constexpr std::uint64_t kLowBits = 0x0101010101010101;
  constexpr std::size_t kMostInAByte = 255;
  std::array<std::size_t, 64> votes{};
  for (std::size_t at = 0; at < hashes.size(); at += kMostInAByte) {
    std::array<std::uint64_t, 8> lanes{};  // byte b of lane k counts bit 8b + k
    for (const std::uint64_t hash : hashes.subspan(at, std::min(kMostInAByte, hashes.size() - at))) {
      for (unsigned k = 0; k < 8; ++k) lanes[k] += hash >> k & kLowBits;
    }
    for (unsigned bit = 0; bit < 64; ++bit) votes[bit] += lanes[bit % 8] >> (bit / 8 * 8) & 0xff;
  }
  std::uint64_t code = 0;
  for (unsigned bit = 0; bit < 64; ++bit) code |= std::uint64_t{2 * votes[bit] > hashes.size()} << bit;
  return code;
}

}  // namespace nearjoin::index
