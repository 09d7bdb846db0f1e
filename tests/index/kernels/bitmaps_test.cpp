#include "index/kernels/bitmaps.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

namespace nearjoin::index {
namespace {

TEST(Bitmaps, EveryKernelAgreesWithCounting) {
  std::mt19937_64 random(1);
  BitmapTile tile;
  for (unsigned words = 1; words <= BitmapTile::kMostWords; ++words) {
    for (const std::size_t count : {1, 31, 32, 33, 100}) {
      // Sparse, even and full bitmaps, against an empty query too, which fills the kernels' counters.
      const auto draw = [&](std::size_t kind) {
        return kind == 0 ? random() & random() : kind == 1 ? random() : ~0ULL;
      };
      std::vector<std::uint64_t> query(words);
      for (std::uint64_t& word : query) word = count == 33 ? 0 : draw(1);
      const std::uint32_t allowance = random() % (8 * words);
      tile.reset(count, words);
      std::vector<std::uint32_t> expected;
      for (std::uint32_t position = 0; position < count; ++position) {
        std::vector<std::uint64_t> bitmap(words);
        std::uint32_t differing = 0;
        for (unsigned word = 0; word < words; ++word) {
          bitmap[word] = draw(position % 3);
          differing += std::popcount(bitmap[word] ^ query[word]);
        }
        const std::uint32_t own = std::max(differing, allowance + 1) - allowance - 1 + random() % 3;
        tile.set(position, bitmap.data(), own);
        if (differing <= own + allowance) expected.push_back(position);
      }
      for (const auto& [name, scan] : bitmap_kernels()) {
        std::vector<std::uint32_t> found;
        scan(tile, query.data(), allowance, found);
        ASSERT_EQ(found, expected) << name << " on " << count << " bitmaps of " << words << " words";
      }
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
