#include "index/tables/table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

#include "base/error.h"
#include "index/tables/entries.h"
#include "index/tables/prober.h"

namespace nearjoin::index {
namespace {

using Contents = std::map<std::pair<std::uint64_t, Ref>, std::uint64_t>;  // to the second word

Contents find_all(const Table& table, const std::vector<std::uint64_t>& keys) {
  Contents found;
  find_entries(table, {}, keys, [&](std::size_t query, const std::uint64_t* words, Ref ref) {
    EXPECT_TRUE(found.emplace(std::pair(keys[query], ref), words[1]).second) << "an entry came twice";
  });
  return found;
}

TEST(Table, AgreesWithAMapAndLeavesItsCopiesAlone) {
  for (const unsigned shift : {0U, 30U, 56U}) {  // keys spread evenly, and crowded at the bottom
    std::mt19937_64 random(shift);
    std::set<std::uint64_t> distinct{0, ~std::uint64_t{0}};
    while (distinct.size() < 200) distinct.insert(random() >> shift);
    const std::vector keys(distinct.begin(), distinct.end());

    Table table({64, 2});
    Contents wanted;
    for (int round = 0; round < 20; ++round) {
      const Table earlier = table;
      const Contents wanted_earlier = wanted;
      Entries changes(2);
      for (int i = 0; i < 300; ++i) {
        const std::array words{keys[random() % keys.size()], random()};
        const Ref ref = random() % 2 == 0 ? random() % 4 : kMaxRef - random() % 4;
        if (random() % 3 == 0) {
          changes.erase(words[0], ref);
          wanted.erase({words[0], ref});
        } else {
          changes.put(words.data(), ref);
          wanted[{words[0], ref}] = words[1];
        }
      }
      table.apply(changes.sorted().run(), InsertMode::unknown);
      ASSERT_EQ(find_all(table, keys), wanted);
      ASSERT_EQ(find_all(earlier, keys), wanted_earlier);
    }
  }
}

TEST(Run, SurvivesEncodingAndRefusesDamage) {
  Entries entries(3);
  for (std::uint64_t i = 0; i < 5; ++i) entries.put(std::array{9 - i, i, i}.data(), i);
  std::string bytes;
  encode_run(entries.sorted().run(), bytes);
  const nearjoin::index::Run run = decode_run(bytes);
  EXPECT_EQ(run.count, 5U);
  EXPECT_TRUE(run.contains(5, 4));
  EXPECT_FALSE(run.contains(5, 3));
  EXPECT_THROW(decode_run(std::string_view(bytes).substr(1)), Error);
  EXPECT_THROW(decode_run(""), Error);
}

}  // namespace
}  // namespace nearjoin::index
