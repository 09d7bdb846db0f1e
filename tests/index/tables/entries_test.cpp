#include "index/tables/entries.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace nearjoin::index {
namespace {

TEST(Entries, ComeSortedWithTheLastChangeToEach) {
  using Key = std::pair<std::uint64_t, Ref>;
  using Change = std::pair<bool, std::uint64_t>;  // whether it erases, and its last word
  // Words spread evenly, crowded at either end, and all alike.
  for (const std::uint64_t mask : {~std::uint64_t{0}, top_mask(6), ~top_mask(54), std::uint64_t{0}}) {
    for (const unsigned count : {0U, 1U, 511U, 512U, 40'000U}) {
      const unsigned width = 1 + (count + mask) % 3;
      std::mt19937_64 random(count);
      Entries entries(width);
      std::map<Key, Change> wanted;
      for (unsigned i = 0; i < count; ++i) {
        const std::array words{random() & mask, random(), random(), random()};
        const Ref ref = random() % 50;
        const bool erases = random() % 4 == 0;
        erases ? entries.erase(words[0], ref) : entries.put(words.data(), ref);
        wanted[{words[0], ref}] = {erases, erases && width > 1 ? 0 : words[width - 1]};
      }

      const RunBuffer sorted = entries.sorted();
      const nearjoin::index::Run run = sorted.run();
      std::vector<std::pair<Key, Change>> found;
      for (std::size_t i = 0; i < run.count; ++i) {
        std::uint64_t last_word = 0;
        std::memcpy(&last_word, run.words + ((i + 1) * width - 1) * 8, 8);
        found.push_back({{run.first_word(i), run.ref(i)}, {run.is_tombstone(i), last_word}});
      }
      EXPECT_EQ(found, decltype(found)(wanted.begin(), wanted.end())) << count << " under " << mask;
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
