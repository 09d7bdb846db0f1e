#include "engine/differences.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace nearjoin::engine {
namespace {

std::size_t longest_common_subsequence(const std::string& a, const std::string& b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j)
      table[i + 1][j + 1] = a[i] == b[j] ? table[i][j] + 1 : std::max(table[i][j + 1], table[i + 1][j]);
  }
  return table.back().back();
}

// Checks that the stretches make up both texts, and returns how many bytes they share.
std::size_t shared_bytes(const std::string& a, const std::string& b) {
  std::string left;
  std::string right;
  std::size_t shared = 0;
  for (const Difference& difference : differences(a, b)) {
    left.append(difference.shared).append(difference.only_left);
    right.append(difference.shared).append(difference.only_right);
    shared += difference.shared.size();
  }
  EXPECT_EQ(left, a);
  EXPECT_EQ(right, b);
  return shared;
}

TEST(Differences, AreAsFewAsCanBe) {
  std::mt19937 dice(1);
  const auto text = [&](std::size_t size) {
    std::string letters;
    while (letters.size() < size) letters += "ab c"[dice() % 4];
    return letters;
  };
  for (int round = 0; round < 3000; ++round) {
    const std::string a = text(dice() % 30);
    const std::string b = text(dice() % 30);
    ASSERT_EQ(shared_bytes(a, b), longest_common_subsequence(a, b)) << a << '|' << b;
  }
  EXPECT_GT(shared_bytes(text(20'000), text(20'000)), 0);
}

TEST(Differences, CutNoCharacter) {
  const std::vector<Difference> found = differences("Zoë", "Zoé");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].only_left, "ë");
  EXPECT_EQ(found[0].only_right, "é");
}

}  // namespace
}  // namespace nearjoin::engine
