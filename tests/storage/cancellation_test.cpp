// Work may be cancelled at any poll. It must then leave a prefix of its rows, and cost other writers nothing.

#include "base/cancellation.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "index/metrics/registry.h"
#include "storage/database.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::storage {
namespace {

using Texts = std::vector<std::string>;

// Each text is its own id.
formats::RowSet rows_of(const Texts& texts) {
  formats::RowSet set{.count = texts.size()};
  for (const std::string& text : texts) set.sample.push_back(text);
  set.read = [texts](std::size_t /*batch_rows*/, const std::function<void(const formats::Rows&)>& visit) {
    formats::Rows rows;
    for (const std::string& text : texts) {
      rows.lines.push_back(rows.lines.size() + 1);
      rows.ids.push_back(text);
      rows.values.push_back(text);
      for (Strings* column : {&rows.originals, &rows.metas, &rows.sources}) column->push_back({});
    }
    visit(rows);
  };
  return set;
}

// Cancels the work at its first poll, then at its second, and so on until it ends by itself. Returns how
// often it was cancelled.
int cancel_at_each_poll(const std::function<void()>& work) {
  for (int allowed = 0, runs = 0;; allowed += 1 + allowed / 8, ++runs) {
    std::atomic<int> polls = 0;
    const CancellationScope scope([&] {
      if (polls++ >= allowed) throw Cancelled();
    });
    try {
      work();
      return runs;
    } catch (const Cancelled&) {
    }
  }
}

class Cancelling : public testing::Test {
 protected:
  Cancelling() {
    database_.create("c", index::settings_from_json({{"metric", "levenshtein"}, {"radius", 1}}));
  }

  Collection& collection() { return *database_.find("c"); }
  StoreCounts store(const Texts& texts) {
    return collection().store(rows_of(texts), {.report = Report::none}, {}, {});
  }

  std::set<std::string> ids() {
    std::set<std::string> all;
    collection().snapshot().records([&](const index::Record& record) { all.emplace(record.id); });
    return all;
  }

  TempFolder folder_;
  Database database_{{.folder = folder_.path()}};
};

// The texts are a path: each is one edit from the next.
TEST_F(Cancelling, EveryPollLeavesTheCollectionSound) {
  Texts path;
  for (std::size_t size = 1; size <= 200; ++size) path.emplace_back(size, 'a');
  EXPECT_GT(cancel_at_each_poll([&] { store(path); }), 0);
  EXPECT_EQ(collection().snapshot().group_count(), 1);

  Strings middle;
  middle.push_back(path[100]);
  EXPECT_GT(cancel_at_each_poll([&] { collection().remove(middle); }), 0);
  EXPECT_EQ(collection().snapshot().group_count(), 2);
  EXPECT_GT(cancel_at_each_poll([&] { collection().repartition({.partitions = 4}, {}); }), 0);
  EXPECT_GT(cancel_at_each_poll([&] { collection().snapshot().forecast(); }), 0);
  EXPECT_GT(cancel_at_each_poll([&] { EXPECT_EQ(ids().size(), 199); }), 0);

  std::size_t pairs = 0;
  const auto count_pairs = [&] {
    pairs = 0;
    collection().snapshot().pairs({}, [&](auto, auto, index::Distance) { ++pairs; }, {});
  };
  EXPECT_GT(cancel_at_each_poll(count_pairs), 0);
  EXPECT_EQ(pairs, 197);
}

TEST_F(Cancelling, WritersThatStayAreServedWhileOthersLeave) {
  constexpr int kWriters = 8;
  constexpr int kWrites = 60;
  std::vector<std::future<Texts>> writers;
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.push_back(std::async(std::launch::async, [&, writer] {
      Texts acknowledged;
      for (int i = 0; i < kWrites; ++i) {
        const std::stop_source stop;
        const CancellationScope scope(stop.get_token());
        const bool leaves = writer % 2 == 0;
        const std::jthread client([&] {
          std::this_thread::sleep_for(std::chrono::microseconds(i * i));
          if (leaves) stop.request_stop();
        });
        const std::string text = fmt::format("{} {}", writer, i);
        try {
          EXPECT_EQ(store({text}).stored, 1);
          acknowledged.push_back(text);
        } catch (const Cancelled&) {
          EXPECT_TRUE(leaves);
        }
      }
      return acknowledged;
    }));
  }
  std::set<std::string> acknowledged;
  for (auto& writer : writers) {
    for (const std::string& text : writer.get()) acknowledged.insert(text);
  }
  EXPECT_EQ(ids(), acknowledged);
}

}  // namespace
}  // namespace nearjoin::storage
