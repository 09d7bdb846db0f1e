#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "tests/support/eventually.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/row_set.h"
#include "tests/support/temp_folder.h"
#include "tests/support/transcript.h"

namespace nearjoin::storage {
namespace {

using namespace std::chrono_literals;

constexpr double kHot = 40;  // far more than stray reads give a range

class Memory : public testing::Test {
 protected:
  void open(std::uint64_t memory) {
    database_.reset();
    database_.emplace(
        DatabaseOptions{.folder = folder_.path(), .memory = memory, .rebalancing = {.every = 2ms}});
    database_->create("c", scenario_.settings);
  }

  std::vector<PlainRow> store(const std::string& name, std::size_t count) {
    std::vector<PlainRow> rows(count);
    for (PlainRow& row : rows) row = {std::to_string(next_id_++), scenario_.fresh_value(dice_), ""};
    database_->create(name, scenario_.settings);
    database_->find(name)->store(row_set_of(rows), {.report = Report::none}, {}, {});
    database_->find(name)->core().flusher.flush();
    return rows;
  }

  std::uint64_t disk_probes(const std::string& name, const std::string& value) {
    Values query;
    query.push_back(value);
    std::uint64_t probes = 0;
    database_->find(name)->snapshot().search(
        query, {.explain = true},
        [&](std::size_t, const index::Answer&, const index::SearchStats& stats) {
          probes = stats.disk_probes;
        },
        {});
    return probes;
  }

  void heat_up(const std::string& name, const std::string& value) {
    ASSERT_TRUE(eventually([&] { return disk_probes(name, value) == 0; }));
    for (int i = 0; i < 2000; ++i) disk_probes(name, value);
  }

  std::set<std::string> hot_replicas(const std::string& name) {
    std::set<std::string> names;
    database_->find(name)->snapshot().ranges([&](const RangeReport& range) {
      if (range.heat > kHot && range.replicated && range.name.starts_with("index/"))
        names.emplace(range.name);
    });
    return names;
  }

  Scenario scenario_ = hamming_scenario(64, 3, "multi_index", Spread::uniform, 0);
  Dice dice_{3};
  std::size_t next_id_ = 0;
  TempFolder folder_;
  std::optional<Database> database_;
};

TEST_F(Memory, TheHotSetOutlastsScansLoadsAndARestart) {
  open(3 << 20);
  const std::string hot = store("c", 100'000)[0].value;
  heat_up("c", hot);
  ASSERT_TRUE(eventually([&] { return hot_replicas("c").size() == 4; }));
  const std::set<std::string> before = hot_replicas("c");

  database_->find("c")->snapshot().records([](const index::Record&) {});
  database_->find("c")->snapshot().pairs({}, [](auto...) {}, {});
  Values everywhere;
  for (int i = 0; i < 20'000; ++i) everywhere.push_back(scenario_.fresh_value(dice_));
  database_->find("c")->snapshot().search(everywhere, {}, [](auto...) {}, {});
  store("other", 50'000);
  EXPECT_EQ(hot_replicas("c"), before);

  open(3 << 20);
  EXPECT_TRUE(eventually([&] { return hot_replicas("c") == before; }));
  EXPECT_EQ(disk_probes("c", hot), 0U);
}

TEST_F(Memory, TheHotSetOutlastsALoadInSmallRequests) {
  open(3 << 20);
  const std::string hot = store("c", 100'000)[0].value;
  heat_up("c", hot);
  for (int i = 0; i < 20; ++i) store("other", 1000);
  EXPECT_EQ(disk_probes("c", hot), 0U);
}

TEST_F(Memory, SplitRangesShareTheirHeat) {
  open(1 << 30);
  heat_up("c", store("c", 100)[0].value);
  const auto total_heat = [&] {
    std::this_thread::sleep_for(50ms);  // for the last reads to be counted
    double total = 0;
    database_->find("c")->snapshot().ranges([&](const RangeReport& range) {
      if (!range.name.starts_with("index/")) total += range.heat;
    });
    return total;
  };
  for (int i = 0; i < 200; ++i) store("c", 1);
  const double before = total_heat();
  ASSERT_GT(before, 0);
  store("c", 100'000);
  EXPECT_LT(total_heat(), 2 * before);
}

TEST_F(Memory, ACollectionThatIsSearchedByScanningEarnsReplicas) {
  open(2 << 20);
  store("c", 100'000);
  scenario_ = hamming_scenario(64, 3, "naive", Spread::uniform, 0);
  const std::string hot = store("other", 30'000)[0].value;
  EXPECT_GT(disk_probes("other", hot), 0U);
  heat_up("other", hot);
}

TEST_F(Memory, ATrickleOfWritesHoldsNoSpaceBack) {
  open(1 << 30);
  Strings ids;
  for (const PlainRow& row : store("c", 100'000)) ids.push_back(row.id);
  open(1 << 30);
  database_->find("c")->remove(ids);
  int attempts = 0;
  EXPECT_TRUE(eventually([&] {
    if (++attempts % 30 == 0) store("c", 1);
    return database_->statistics().disk_bytes < 2'000'000;
  }));
}

TEST_F(Memory, AnOldSnapshotDoesNotCostTheHotSetItsReplicas) {
  open(3 << 20);
  const std::vector<PlainRow> rows = store("c", 100'000);
  heat_up("c", rows[0].value);
  const Snapshot held = database_->find("c")->snapshot();
  for (std::size_t row = 1; row < 10; ++row) {
    for (int i = 0; i < 50; ++i) disk_probes("c", rows[i % 2 == 0 ? 0 : row].value);
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_TRUE(eventually([&] { return disk_probes("c", rows[0].value) == 0; }));
}

TEST_F(Memory, ASlowStreamBesideWritesPinsNoReplicas) {
  open(3 << 20);
  const std::string hot = store("c", 100'000)[0].value;
  heat_up("c", hot);
  Transcript before;
  database_->find("c")->snapshot().pairs({}, write_pairs(before), {});
  const Snapshot stream = database_->find("c")->snapshot_to_stream();
  stream.ranges([](const RangeReport& range) { EXPECT_TRUE(range.bytes == 0 || !range.replicated); });

  for (int i = 0; i < 3; ++i) store("c", 2000);
  EXPECT_TRUE(eventually([&] { return disk_probes("c", hot) == 0; }));
  std::size_t records = 0;
  stream.records([&](const index::Record&) { ++records; });
  EXPECT_EQ(records, 100'000U);
  Transcript after;
  stream.pairs({}, write_pairs(after), {});
  EXPECT_TRUE(same(after, before));
}

TEST_F(Memory, ADroppedCollectionsSpaceReturnsOnceItsLastReaderIsGone) {
  open(1 << 30);
  store("other", 100'000);
  open(1 << 30);
  std::optional<Snapshot> reader = database_->find("c")->snapshot();
  database_->drop("other");
  std::this_thread::sleep_for(1500ms);  // past the next round of compactions
  EXPECT_GT(database_->statistics().disk_bytes, 5'000'000U);
  reader.reset();
  EXPECT_TRUE(eventually([&] { return database_->statistics().disk_bytes < 1'000'000; }));
}

TEST_F(Memory, GroupsLargerThanABatchAreEachReportedOnce) {
  open(1 << 20);
  const std::vector<std::string> values{scenario_.fresh_value(dice_), scenario_.fresh_value(dice_),
                                        scenario_.fresh_value(dice_)};
  std::vector<PlainRow> rows(90'000);
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = {std::to_string(i), values[i % 3], ""};
  database_->find("c")->store(row_set_of(rows), {.report = Report::none}, {}, {});
  Budget& budget = database_->find("c")->core().state.shared().budget;
  const MemoryLease most(budget.work, budget.work.limit);
  const MemoryLease more(budget.work, budget.work.limit);
  std::size_t seen = 0;
  database_->find("c")->snapshot().groups(
      [&](std::string_view id, std::uint64_t position, std::uint64_t size) {
        ASSERT_EQ(id, std::to_string(position * 3 + seen++ / size));
      });
  EXPECT_EQ(seen, rows.size());
}

TEST_F(Memory, AModestRequestLeasesLittle) {
  Budget budget(1 << 30, true);
  const MemoryLease lease = MemoryLease::for_rows(budget.work, 2000);
  EXPECT_GE(lease.batch_rows(), 2000U);
  EXPECT_LT(lease.bytes(), budget.work.limit / 8);
}

TEST_F(Memory, LargeRecordsAreDeletedAFewAtATime) {
  open(1 << 20);
  std::vector<PlainRow> rows(1000);
  Strings ids;
  for (PlainRow& row : rows) {
    row = {std::to_string(next_id_++), "", R"({"text":")" + std::string(10'000, 'x') + R"("})"};
    ids.push_back(row.id);
  }
  const auto collection = database_->find("c");
  collection->store(row_set_of(rows), {}, {}, {});
  const std::uint64_t before = collection->snapshot().version().counters.commits;
  EXPECT_EQ(collection->remove(ids), rows.size());
  EXPECT_GT(collection->snapshot().version().counters.commits, before + 4);
}

TEST_F(Memory, OneCollectionTakesReplicasFromAnother) {
  open(2 << 20);
  heat_up("c", store("c", 50'000)[0].value);
  const std::string hot = store("other", 50'000)[0].value;
  EXPECT_GT(disk_probes("other", hot), 0U);
  heat_up("other", hot);
}

TEST_F(Memory, DeletedRecordsGiveTheirSpaceBack) {
  open(1 << 30);
  const std::vector<PlainRow> rows = store("c", 100'000);
  open(1 << 30);
  ASSERT_TRUE(eventually([&] { return database_->statistics().memory.replicas > 8'000'000; }));
  ASSERT_GT(database_->statistics().disk_bytes, 7'000'000U);
  Strings ids;
  for (const PlainRow& row : rows) ids.push_back(row.id);
  database_->find("c")->remove(ids);
  EXPECT_TRUE(eventually([&] { return database_->statistics().memory.replicas == 0; }));
  open(1 << 30);
  EXPECT_TRUE(eventually(
      [&] { return database_->statistics().disk_bytes < 1'000'000; }));  // the feed keeps their ids
}

}  // namespace
}  // namespace nearjoin::storage
