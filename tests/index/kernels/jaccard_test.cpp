#include "index/kernels/jaccard.h"

#include <gtest/gtest.h>

#include <random>

#include "tests/support/plain_distances.h"

namespace nearjoin::index {
namespace {

// Tokens ascend with their numbers. Some share a high word and some a low one, and both words use their top
// bit.
void append_token(std::string& set, std::uint64_t number) {
  const TokenHash token{number / 4 << 59, number % 4 << 62};
  set.append(reinterpret_cast<const char*>(&token), sizeof token);
}

std::string set_of(unsigned first, unsigned count) {
  std::string set;
  for (unsigned number = first; number < first + count; ++number) append_token(set, number);
  return set;
}

TEST(Jaccard, AgreesWithCountingAtEveryCutOff) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string a;
    std::string b;
    const unsigned universe = 1 + random() % 128;
    const unsigned shared_percent = random() % 101;
    const unsigned first_percent = random() % 101;
    for (unsigned number = 0; number < universe; ++number) {
      const bool shared = random() % 100 < shared_percent;
      const bool first = random() % 100 < first_percent;
      if (shared || first) append_token(a, number);
      if (shared || !first) append_token(b, number);
    }
    if (a.empty() || b.empty()) continue;

    const Distance expected = plain_jaccard(a, b);
    const auto check = [&](Distance limit) {
      ASSERT_TRUE(jaccard_distance(a, b, limit) ==
                  (expected <= limit ? std::optional(expected) : std::nullopt))
          << "trial " << trial << " within " << limit.numerator << "/" << limit.denominator;
    };
    for (const std::uint32_t denominator : {universe, 100U}) {
      for (std::uint32_t numerator = 0; numerator <= denominator; ++numerator)
        check({numerator, denominator});
    }
    // The limit itself and its nearest neighbours, in the largest terms that fit.
    const std::uint32_t scale = UINT32_MAX / (universe + 1);
    const Distance exact{expected.numerator * scale, expected.denominator * scale};
    check(exact);
    check({exact.numerator + 1, exact.denominator});
    check({exact.numerator, exact.denominator + 1});
    if (HasFailure()) return;
  }
}

TEST(Jaccard, AThresholdMetExactlyMatches) {
  const Distance fifth{1, 5};
  EXPECT_TRUE(jaccard_distance(set_of(0, 31), set_of(3, 32), fifth) == fifth);  // 28 of 35
  EXPECT_FALSE(jaccard_distance(set_of(0, 31), set_of(3, 33), fifth));
}

TEST(Jaccard, LeastOverlapIsTheFirstThatMeetsTheLimit) {
  for (std::uint32_t percent = 0; percent <= 100; ++percent) {
    const Distance limit{percent, 100};
    for (std::uint32_t size = 1; size <= 40; ++size) {
      for (std::uint32_t other = 1; other <= 40; ++other) {
        std::uint32_t overlap = 0;
        while (2 * overlap < size + other &&
               Distance{size + other - 2 * overlap, size + other - overlap} > limit) {
          ++overlap;
        }
        ASSERT_EQ(least_overlap(size, other, limit), overlap)
            << size << " and " << other << " at " << percent;
      }
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
