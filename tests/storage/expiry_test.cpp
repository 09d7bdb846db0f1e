#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <nlohmann/json.hpp>
#include <random>

#include "index/metrics/registry.h"
#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "storage/repair/audit.h"
#include "storage/repair/repair.h"
#include "storage/state/catalog.h"
#include "storage/write/decide.h"
#include "tests/support/eventually.h"
#include "tests/support/row_set.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Times = std::map<std::string, UnixMillis>;  // by id

constexpr UnixMillis kStart = 1'000'000'000'123;  // long past, by the real clock
constexpr UnixMillis kSecond = 1000;

// The collection "c" keeps its records for ten seconds of a clock that only the test moves.
class Expiring : public testing::Test {
 protected:
  Expiring() {
    open();
    set_ttl(10);
  }

  void open() {
    database_.reset();
    database_.emplace(DatabaseOptions{.folder = folder_.path(), .memory = 64 << 20, .clock = [this] {
                                        return std::chrono::system_clock::time_point(
                                            std::chrono::milliseconds(now_.load()));
                                      }});
  }

  void set_ttl(std::uint64_t ttl, const std::string& name = "c") {
    database_->create(name, index::settings_from_json(
                                {{"metric", "osa"}, {"radius", 1}, {"ignore", {"case"}}, {"ttl", ttl}}));
  }

  StoreCounts store(std::vector<PlainRow> rows, std::optional<std::uint64_t> ttl = {},
                    const std::string& name = "c") {
    return database_->find(name)->store(row_set_of(std::move(rows)), {.report = Report::none, .ttl = ttl}, {},
                                        {});
  }

  void link(std::string_view a, std::string_view b) {
    Strings ends;
    ends.push_back(a);
    ends.push_back(b);
    database_->find("c")->link(ends);
  }

  Snapshot snapshot() const { return database_->find("c")->snapshot(); }
  CollectionState& state(const std::string& name = "c") const { return database_->find(name)->core().state; }

  Times times() const {
    Times all;
    snapshot().records([&](const index::Record& record) { all.emplace(record.id, record.expires_at); });
    return all;
  }

  std::vector<std::string> removals() const {
    std::vector<std::string> ids;
    snapshot().changes("", 1000, {[](auto, auto, index::Distance) {}, [&](auto id) { ids.emplace_back(id); }},
                       {});
    return ids;
  }

  // Applies the decision of one operation, and returns the commit's bytes, or none if nothing changes.
  std::string commit(const Operation& operation) {
    std::string bytes;
    state().as_sole_writer([&] {
      const auto version = state().current();
      const Decision decision = decide(*version, {&operation, 1}, kBulk, now_);
      if (!decision.commit) return;
      state().apply(ApplyCommit{*decision.commit});
      bytes = decision.commit->encode();
    });
    return bytes;
  }

  std::atomic<UnixMillis> now_ = kStart;
  TempFolder folder_;
  std::optional<Database> database_;
};

TEST_F(Expiring, AgreesWithAModelThroughStoresDeletesAndRestarts) {
  std::mt19937 random(1);
  Times model;
  for (int step = 0; step < 200; ++step) {
    std::vector<PlainRow> rows(1 + random() % 30);
    const std::optional<std::uint64_t> ttl =
        random() % 2 == 0 ? std::optional(2 * (random() % 8)) : std::nullopt;
    for (PlainRow& row : rows) {
      row = {std::to_string(random() % 150), std::to_string(100 + random() % 3 * 111 + random() % 2),
             random() % 9 == 0 ? '"' + std::string(2000, 'x') + '"' : ""};
      model[row.id] = ttl == 0U ? 0 : now_ + ttl.value_or(10) * kSecond;
    }
    store(rows, ttl);
    Strings ids;
    ids.push_back(std::to_string(random() % 150));
    ASSERT_EQ(database_->find("c")->remove(ids), model.erase(std::string(ids[0])));

    // Each record is then either short of its time, or well past it.
    if (step % 40 == 0) open();
    now_ += 2 * kSecond - 1;
    std::erase_if(model, [&](const auto& each) { return each.second != 0 && each.second < now_; });
    ASSERT_EQ(times(), model) << step;
    ASSERT_THAT(audit(snapshot().version()), IsEmpty()) << step;
  }
}

TEST_F(Expiring, SplitsGroupsCutsLinksAndReachesTheFeed) {
  store({{"a", "cat"}, {"c", "cot!"}}, 0);
  store({{"b", "cot"}});
  link("a", "stranger");
  EXPECT_EQ(snapshot().group_count(), 1U);
  now_ += 11 * kSecond;
  EXPECT_EQ(snapshot().group_count(), 0U);
  EXPECT_EQ(snapshot().link_count(), 0U);
  EXPECT_THAT(removals(), ElementsAre("b", "stranger"));
}

TEST_F(Expiring, LeavesNoneOfManyInAListOrAWrite) {
  std::vector<PlainRow> rows(5000, {"", "same"});
  store(rows);
  now_ += 11 * kSecond;
  EXPECT_EQ(store({{"late", "same"}}).matched, 0U);
  store(rows, 1);
  now_ += 2 * kSecond;
  database_->list([](const CollectionSummary& collection) { EXPECT_EQ(collection.records, 1U); });
}

TEST_F(Expiring, LetsARenewalWinOrLoseCleanly) {
  store({{"a", "cat"}}, 1);
  WriteRequest request{.only_if_expired_by = kStart + 5 * kSecond};
  const Operation expiry{.record = {"a"}, .request = &request, .action = Action::remove};
  EXPECT_EQ(store({{"a", "cat"}}).unchanged, 1U);
  EXPECT_EQ(commit(expiry), "");
  EXPECT_THAT(removals(), IsEmpty());

  store({{"a", "cat"}}, 1);
  EXPECT_NE(commit(expiry), "");
  EXPECT_EQ(store({{"a", "cat"}}).stored, 1U);
  EXPECT_THAT(removals(), ElementsAre("a"));
  EXPECT_EQ(times(), (Times{{"a", kStart + 10 * kSecond}}));
}

TEST_F(Expiring, TravelsInTheCommit) {
  set_ttl(0, "follower");
  WriteRequest request{{.report = Report::none}};
  for (int renewal = 0; renewal < 2; ++renewal) {
    const Commit sent = Commit::decode(commit({.record = {"a", "cat"}, .request = &request}));
    now_ += kSecond;
    state("follower").as_sole_writer([&] { state("follower").apply(ApplyCommit{sent}); });
  }
  EXPECT_EQ(state("follower").current()->counters.next_due, due_time(kStart + 11 * kSecond));
  EXPECT_THAT(audit(*state("follower").current()), IsEmpty());
}

TEST_F(Expiring, WakesACollectionThatNobodyUses) {
  for (int i = 0; i < 64; ++i) {
    set_ttl(0, std::to_string(i));
    store({{"a", "cat"}, {"b", "dog"}}, {}, std::to_string(i));
  }
  store({{"a", "cat"}}, 3600);
  const KeyspaceId keyspace = state().current()->keyspace();
  open();  // which leaves the smallest collection closed
  const Disk& disk = state("0").shared().disk;
  now_ += 3601 * kSecond;
  EXPECT_TRUE(eventually([&] { return load_counters(keyspace, DiskView(disk)).records == 0; }));
}

TEST_F(Expiring, OutlivesAMigrationAndReindexing) {
  store({{"due", "CAT"}}, 1);
  store({{"later", "DOG"}});
  store({{"never", "EEL"}}, 0);
  link("due", "later");
  const KeyspaceId keyspace = state().current()->keyspace();
  Disk& disk = state().shared().disk;
  auto row = nlohmann::json::parse(DiskView(disk).get(kCollectionsTable, keyspace).value_or(""));
  row.erase("text_version");
  {
    Batch batch(disk);
    batch.put(kCollectionsTable, keyspace, row.dump());
    disk.write(batch, Sync::yes);
  }
  database_.reset();

  now_ += 2 * kSecond;
  open();
  const Times expected{{"later", kStart + 10 * kSecond}, {"never", 0}};
  EXPECT_NE(state().current()->keyspace(), keyspace);
  EXPECT_EQ(times(), expected);
  link("later", "never");
  database_.reset();

  reindex_folder({.folder = folder_.path()},
                 [](const CollectionReport& report) { EXPECT_EQ(report.records, 2U); });
  open();
  EXPECT_EQ(times(), expected);
  now_ += 9 * kSecond;
  EXPECT_THAT(removals(), ElementsAre("due", "later"));
  EXPECT_THAT(audit(snapshot().version()), IsEmpty());
}

TEST_F(Expiring, IsAudited) {
  store({{"a", "cat"}});
  Disk& disk = state().shared().disk;
  const TableId schedule = schedule_table(state().current()->keyspace());
  Batch batch(disk);
  DiskView(disk).scan(schedule, 0, [&](std::uint64_t position, std::string_view /*row*/) {
    batch.erase(schedule, position);
    return true;
  });
  disk.write(batch, Sync::no);
  state().apply(RenewView{});
  EXPECT_THAT(audit(*state().current()), ElementsAre("the schedule of expiries does not match the records"));
}

TEST(RecordPages, LeaveOutOnlyLongValuesThatTheirTextTellsAgain) {
  const std::string meta(kLargestCell, ' ');
  EXPECT_TRUE(leaves_out_value({"id", std::string(257, 'v'), R"("text")", meta}));
  EXPECT_FALSE(leaves_out_value({"id", std::string(256, 'v'), R"("1/2/2024")", meta}));
  EXPECT_FALSE(leaves_out_value({"id", std::string(2000, 'v'), R"({"born":"1/2/2024"})", meta}));
}

}  // namespace
}  // namespace nearjoin::storage
