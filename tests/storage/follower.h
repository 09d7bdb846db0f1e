#pragma once

#include <map>
#include <string>

#include "storage/read/snapshot.h"
#include "tests/support/row_set.h"
#include "tests/support/transcript.h"

namespace nearjoin::storage {

// A client of the feed, which keeps the pairs that the changes add up to.
class Follower {
 public:
  // Returns whether more is waiting.
  bool read_page(const Snapshot& snapshot, std::uint64_t limit) {
    std::uint64_t changes = 0;
    const auto add = [&](std::string_view older, std::string_view newer, index::Distance distance) {
      ++changes;
      const std::string text = pair_text(older, newer, distance);
      EXPECT_TRUE(pairs_[std::string(older)].emplace(newer, text).second) << text << " came twice";
      pairs_[std::string(newer)].emplace(older, "");
    };
    const auto remove = [&](std::string_view id) {
      ++changes;
      const auto ended = pairs_.extract(std::string(id));
      if (ended.empty()) return;
      for (const auto& [other, text] : ended.mapped()) pairs_[other].erase(ended.key());
    };
    const FeedPage page = snapshot.changes(cursor_, limit, {add, remove}, {});
    EXPECT_LE(changes, limit);
    const bool stuck = page.more && page.cursor == cursor_;
    EXPECT_FALSE(stuck) << "the feed promises more, but stays at " << cursor_;
    cursor_ = page.cursor;
    return page.more && !stuck;
  }

  void catch_up(const Snapshot& snapshot, std::uint64_t limit) {
    while (read_page(snapshot, limit)) {
    }
  }

  // Sorted.
  Transcript pairs() const {
    Transcript all;
    for (const auto& [id, others] : pairs_) {
      for (const auto& [other, text] : others) {
        if (!text.empty()) all.push_back(text);
      }
    }
    return sorted(std::move(all));
  }

 private:
  std::string cursor_;
  // Each pair is under both its ids, with its text under the older.
  std::map<std::string, std::map<std::string, std::string>> pairs_;
};

}  // namespace nearjoin::storage
