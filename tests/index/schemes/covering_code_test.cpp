#include "index/schemes/hamming/covering_code.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>
#include <set>

namespace nearjoin::index::hamming {
namespace {

// All strings up to 16 bits, and a sample of the wider ones.
TEST(CoveringCode, EveryStringHasItsHomeWithinTheRadius) {
  std::mt19937_64 random(1);
  for (unsigned bits = 1; bits <= 31; ++bits) {
    const CoveringCode code(bits, 1);
    for (std::uint64_t i = 0; i < std::uint64_t{1} << std::min(bits, 16U); ++i) {
      const std::uint64_t string = (bits <= 16 ? i : random()) << (64 - bits);
      ASSERT_LE(std::popcount(string ^ code.anchor(code.home_of(string))), code.radius()) << bits << " bits";
    }
  }
}

TEST(CoveringCode, ListsExactlyTheAnchorsWithinARadius) {
  std::mt19937_64 random(2);
  for (const unsigned bits : {2U, 3U, 7U, 10U, 15U, 23U, 24U}) {
    const CoveringCode code(bits, 2);
    for (unsigned within = 0; within <= code.radius() + 2; ++within) {
      const std::uint64_t string = random() << (64 - bits);
      std::multiset<std::uint64_t> wanted;
      for (std::uint64_t number = 0; number >> code.id_bits() == 0; ++number) {
        const std::uint64_t id = number << (64 - code.id_bits());
        if (static_cast<unsigned>(std::popcount(string ^ code.anchor(id))) <= within) wanted.insert(id);
      }
      std::multiset<std::uint64_t> listed;
      code.for_each_anchor(string, within, [&](std::uint64_t id) { listed.insert(id); });
      EXPECT_EQ(listed, wanted) << bits << " bits, within " << within;
    }
  }
}

}  // namespace
}  // namespace nearjoin::index::hamming
