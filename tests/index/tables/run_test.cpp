#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

#include "index/tables/entries.h"

namespace nearjoin::index {
namespace {

// By first word and ref: the last word, or nothing for a tombstone.
using Changes = std::map<std::pair<std::uint64_t, Ref>, std::optional<std::uint64_t>>;

Changes draw(unsigned count, std::uint64_t mask, bool erases, std::mt19937_64& random) {
  Changes changes;
  for (unsigned i = 0; i < count; ++i) {
    changes[{random() & mask, random() % 3}] =
        erases && random() % 4 == 0 ? std::nullopt : std::optional(random());
  }
  return changes;
}

std::string stored_form(Run run) {
  std::string bytes;
  encode_run(run, bytes);
  return bytes;
}

RunBuffer run_of(const Changes& changes, unsigned width) {
  Entries entries(width);
  for (const auto& [key, last_word] : changes) {
    const std::array words{key.first, last_word.value_or(0)};
    last_word ? entries.put(words.data(), key.second) : entries.erase(key.first, key.second);
  }
  return entries.sorted();
}

void expect_merged(const Changes& older, const Changes& newer, Tombstones tombstones) {
  Changes wanted = newer;
  wanted.insert(older.begin(), older.end());
  if (tombstones == Tombstones::drop)
    std::erase_if(wanted, [](const auto& change) { return !change.second; });
  for (const unsigned width : {1, 2}) {
    RunBuffer merged;
    merge_runs(run_of(older, width).run(), run_of(newer, width).run(), tombstones, merged);
    EXPECT_TRUE(stored_form(merged.run()) == stored_form(run_of(wanted, width).run()))
        << older.size() << " and " << newer.size() << " entries of width " << width;
  }
}

TEST(MergedRuns, HaveEachEntryOnceAndInOrder) {
  std::mt19937_64 random(1);
  // Words that never meet, that sometimes do, and that are nearly all alike.
  for (const std::uint64_t mask : {~std::uint64_t{0}, top_mask(11), top_mask(3)}) {
    for (const unsigned older : {0, 1, 8, 9, 17, 2000}) {
      for (const unsigned newer : {0, 1, 2, 9, 100, 2000}) {
        for (const Tombstones tombstones : {Tombstones::keep, Tombstones::drop}) {
          const Changes beneath = draw(older, mask, tombstones == Tombstones::keep, random);
          expect_merged(beneath, draw(newer, mask, /*erases=*/true, random), tombstones);
        }
      }
    }
  }
}

}  // namespace
}  // namespace nearjoin::index
