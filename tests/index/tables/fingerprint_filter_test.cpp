#include "index/tables/fingerprint_filter.h"

#include <gtest/gtest.h>

#include <bit>

#include "index/tables/bucket.h"
#include "tests/support/scenario.h"

namespace nearjoin::index {
namespace {

std::vector<Passage> plain_sift(std::span<const Sifting> siftings) {
  std::vector<Passage> passages;
  for (std::uint32_t number = 0; number < siftings.size(); ++number) {
    const auto [fingerprints, count, filter] = siftings[number];
    for (std::uint32_t i = 0; i < count; ++i) {
      const unsigned differing = fingerprints[i] ^ filter.wanted;
      if (std::popcount(differing >> (kFingerprintBits - filter.bits)) > filter.slack) continue;
      const std::uint32_t first = i - i % kPassageEntries;
      if (passages.empty() || passages.back().sifting != number || passages.back().first != first)
        passages.push_back({number, first, 0});
      passages.back().passed |= 1U << (i - first);
    }
  }
  return passages;
}

TEST(FingerprintFilter, EveryKernelAgreesWithCountingBits) {
  constexpr std::uint32_t kLongest = 300;
  for (const std::uint16_t varying : {0xffff, 0xc183, 0}) {
    Dice dice(varying);
    std::vector<std::uint16_t> fingerprints(kLongest + kBucketSlack / sizeof(std::uint16_t));
    for (std::uint16_t& fingerprint : fingerprints) fingerprint = dice.word() & varying;
    std::vector<Sifting> siftings;
    for (std::uint32_t count = 0; count <= kLongest; ++count) {
      for (std::uint8_t bits = 1; bits <= kFingerprintBits; ++bits) {
        const FingerprintFilter filter{dice.pick(fingerprints), bits,
                                       static_cast<std::uint8_t>(dice.below(5))};
        siftings.push_back({&fingerprints[dice.below(kLongest - count + 1)], count, filter});
      }
    }
    for (const SieveKernel& kernel : sieve_kernels()) {
      std::vector<Passage> found(siftings.size() * (kLongest / kPassageEntries + 1));
      found.resize(kernel.sift(siftings, found.data()));
      EXPECT_TRUE(found == plain_sift(siftings)) << kernel.name << " on the bits " << varying;
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
