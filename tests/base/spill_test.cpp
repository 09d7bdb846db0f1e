#include "base/spill.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/external_sorter.h"

namespace nearjoin {
namespace {

// The parameter is the memory: none, some, and enough.
using Spill = testing::TestWithParam<std::uint64_t>;
constexpr std::uint64_t kEnough = 1 << 24;

TEST_P(Spill, AnArrayRemembersWhatWasSetAndIsZeroElsewhere) {
  std::mt19937_64 random(1);
  SpilledArray<std::uint64_t> array(GetParam());
  std::map<std::uint64_t, std::uint64_t> model;
  for (int step = 0; step < 5000; ++step) {
    const std::uint64_t at = random() % 200 * 97;
    if (random() % 8 == 0) array.set(at, model[at] = random());
    ASSERT_EQ(array[at], model[at]);
  }
  EXPECT_EQ(temporary_bytes_in_use() == 0, GetParam() == kEnough);
}

TEST_P(Spill, StringsComeBackAloneAndInBatches) {
  std::mt19937_64 random(2);
  SpilledStrings strings(GetParam());
  std::vector<std::string> model;
  for (int i = 0; i < 2000; ++i) {
    strings.push_back(model.emplace_back(random() % 3 * (random() % 100), static_cast<char>(i)));
    const std::size_t at = random() % model.size();
    ASSERT_EQ(strings[at], model[at]);
  }
  std::vector<std::string> read;
  while (read.size() < strings.size()) {
    const auto batch = strings.read(read.size(), 7, 200);
    ASSERT_LE(batch.size(), 7U);
    ASSERT_LT(batch.back().data() - batch.front().data(), 200);
    read.insert(read.end(), batch.begin(), batch.end());
  }
  EXPECT_EQ(read, model);
}

TEST_P(Spill, ASorterSortsAgainAfterItIsDrained) {
  std::mt19937_64 random(3);
  ExternalSorter<std::uint32_t> sorter(GetParam());
  for (const std::size_t count : {7000, 0, 1, 5000}) {
    std::vector<std::uint32_t> model(count);
    for (std::uint32_t& item : model) sorter.add(item = random() % 3000);
    std::ranges::sort(model);
    std::vector<std::uint32_t> sorted;
    sorter.drain([&](std::uint32_t item) { sorted.push_back(item); });
    EXPECT_EQ(sorted, model);
    EXPECT_EQ(temporary_bytes_in_use(), 0U);
  }
}

INSTANTIATE_TEST_SUITE_P(Memory, Spill, testing::Values(0, 10'000, kEnough));

}  // namespace
}  // namespace nearjoin
