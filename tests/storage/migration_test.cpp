#include <fmt/format.h>
#include <gmock/gmock.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <nlohmann/json.hpp>

#include "index/metrics/registry.h"
#include "index/model/values.h"
#include "index/text/unicode.h"
#include "storage/kv/folder.h"
#include "storage/partitions/partitions.h"
#include "storage/repair/repair.h"
#include "storage/state/catalog.h"
#include "storage/state/shared_resources.h"
#include "tests/storage/faults/watched_files.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

const QueryContext kNever = {};

// Today's rules refuse this, since the zero-width space no longer divides the marks.
std::string too_many_marks() {
  std::string marks;
  for (int i = 0; i < 600; ++i) marks += "\u0301";
  return "x" + marks + "\u200b" + marks;
}

// Stores the records as they are, without deriving their values.
void store(Collection& collection, const std::vector<index::Record>& records) {
  formats::Rows rows;
  for (const index::Record& record : records) {
    rows.lines.push_back(rows.size() + 1);
    rows.ids.push_back(record.id);
    rows.values.push_back(record.value);
    rows.originals.push_back(record.original);
    rows.metas.push_back(record.meta);
    rows.sources.push_back({});
  }
  collection.store({.read = [&](std::size_t, const auto& visit) { visit(rows); }, .count = rows.size()},
                   {.report = Report::none}, {}, kNever);
}

Strings strings(std::initializer_list<std::string_view> texts) {
  Strings all;
  for (const std::string_view text : texts) all.push_back(text);
  return all;
}

Lines records_of(const Snapshot& snapshot) {
  Lines lines;
  snapshot.version().for_each_batch([&](const FetchedRecords& batch) {
    for (const auto& [record, seq, value_id] : batch.records) {
      const bool is_its_value = record.original.empty() && !record.value.empty();
      const std::string sent =
          is_its_value ? fmt::format("\"{}\"", record.value) : std::string(record.original);
      lines.push_back(fmt::format("{} {} {} {}", std::uint64_t{seq}, record.id, sent, record.meta));
    }
  });
  snapshot.links([&](auto older, auto newer) { lines.push_back(fmt::format("{}-{}", older, newer)); },
                 kNever);
  return lines;
}

Lines pairs_of(const Snapshot& snapshot) {
  Lines lines;
  snapshot.pairs(
      {},
      [&](auto older, auto newer, index::Distance) { lines.push_back(fmt::format("{}-{}", older, newer)); },
      kNever);
  return lines;
}

std::string follow(const Snapshot& snapshot, std::string_view cursor) {
  try {
    return snapshot.changes(cursor, 100, {[](auto, auto, index::Distance) {}, [](auto) {}}, kNever).cursor;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::cursor_expired);
    return "expired";
  }
}

// A folder with text as other rules left it: "first" and "second" need new values, and "plain" does not.
class Migration : public testing::Test {
 protected:
  Migration() {
    spdlog::set_level(spdlog::level::off);
    Database database(options_);
    const std::string marks = too_many_marks();
    for (const char* name : {"first", "second"}) {
      database.create(name, kSettings);
      Collection& collection = *database.find(name);
      store(collection, {{"gone", "gone"},
                         {"a", "Nell's", "", R"({"n":1})"},
                         {"b", "Nell’s"},
                         {"c", "same", R"("one")"},
                         {"d", "same", R"("two")"},
                         {"e", "12", "12"},
                         {"f", marks},
                         {"", "assigned"}});
      collection.link(strings({"a", "e", "e", "stranger"}));
      collection.remove(strings({"gone"}));
      collection.repartition({.sets = 1, .partitions = 2}, kNever);
    }
    database.create("plain", kSettings);
    store(*database.find("plain"), {{"a", "same"}, {"b", "same"}});
    for (const char* name : kNames) {
      const auto collection = database.find(name);
      records_[collection->name()] = records_of(collection->snapshot());
      cursors_[collection->name()] = follow(collection->snapshot(), "");
    }
  }
  ~Migration() override { spdlog::set_level(spdlog::level::info); }

  // Null takes the version away, as in format 1.
  void set_text_version(const nlohmann::json& version) {
    SharedResources shared(folder_.path() / DataFolder::kRocksDb, options_.memory, false,
                           {.env = env_.get()});
    Batch batch(shared.disk);
    DiskView(shared.disk).scan(kCollectionsTable, 0, [&](std::uint64_t keyspace, std::string_view row) {
      auto json = nlohmann::json::parse(row);
      json.merge_patch({{"text_version", version}});
      batch.put(kCollectionsTable, keyspace, json.dump());
      return true;
    });
    shared.disk.write(batch, Sync::yes);
  }

  static void expect_sound(const std::filesystem::path& folder) {
    check_folder({.folder = folder},
                 [](const CollectionReport& report) { EXPECT_THAT(report.faults, IsEmpty()); });
  }

  void expect_migrated(const std::filesystem::path& folder) {
    const Database database({.folder = folder, .memory = options_.memory, .env = env_.get()});
    std::vector<std::string> names;
    database.list([&](const CollectionSummary& collection) { names.push_back(collection.name); });
    ASSERT_THAT(names, testing::ElementsAreArray(kNames));
    for (const std::string& name : names) {
      const Snapshot snapshot = database.find(name)->snapshot();
      EXPECT_EQ(snapshot.settings(), kSettings);
      EXPECT_EQ(records_of(snapshot), records_[name]);
      EXPECT_THAT(pairs_of(snapshot), ElementsAre("a-b"));
      EXPECT_EQ(follow(snapshot, cursors_[name]), name == "plain" ? cursors_[name] : "expired");
      EXPECT_EQ(snapshot.version().counters.assigned_ids, name == "plain" ? 0 : 1);
      EXPECT_THAT(find_outdated(*snapshot.version().disk), IsEmpty());
    }
  }

  static constexpr std::array kNames{"first", "plain", "second"};
  // Today's rules refuse both the invisible phrase and the two that differ only in their apostrophe.
  const index::Settings kSettings{.metric = &index::kLevenshtein,
                                  .text = {.synonyms = {{"o'b", "x"}, {"o’b", "y"}, {"\u200b", ""}}}};
  TempFolder folder_;
  std::atomic<bool> is_watching_ = false;
  std::function<rocksdb::IOStatus(const WatchedFiles&)> before_each_change_;
  std::shared_ptr<WatchedFiles> files_ =
      std::make_shared<WatchedFiles>([this](std::uint64_t, const WatchedFiles& files) {
        return is_watching_ ? before_each_change_(files) : rocksdb::IOStatus::OK();
      });
  std::unique_ptr<rocksdb::Env> env_ = rocksdb::NewCompositeEnv(files_);
  DatabaseOptions options_{.folder = folder_.path(), .memory = 1 << 20, .env = env_.get()};
  std::map<std::string, Lines> records_;
  std::map<std::string, std::string> cursors_;
};

TEST_F(Migration, LeavesTextOfTodaysVersionAlone) {
  EXPECT_THAT(pairs_of(Database(options_).find("first")->snapshot()), ElementsAre("c-d"));
}

TEST_F(Migration, FollowsAnotherIcu) {
  set_text_version({{"icu", "1.0"}});
  expect_migrated(folder_.path());
}

TEST_F(Migration, FollowsOtherRules) {
  set_text_version({{"rules", index::kTextRulesVersion + 1}});
  expect_migrated(folder_.path());
}

TEST_F(Migration, NoticesAChangeOfValuesThatWereLeftOut) {
  const index::Settings sets{.metric = &index::kJaccard, .threshold = {1, 5}, .similarity = 0.8};
  const auto words_from = [](int first) {
    std::string words;
    for (int i = first; i < first + 100; ++i) words += fmt::format("w{} ", i);
    return words;
  };
  const std::string sent = fmt::format("\"{}\"", words_from(0));
  std::map<std::string, std::string> cursors;
  {
    Database database(options_);
    for (const auto& [name, first] : {std::pair("same", 0), {"changed", 1000}}) {
      database.create(name, sets);
      store(*database.find(name), {{"a", index::parse_value(words_from(0), sets, {}), sent},
                                   {"b", index::parse_value(words_from(first), sets, {}), sent}});
      cursors[name] = follow(database.find(name)->snapshot(), "");
    }
  }
  set_text_version({{"icu", "1.0"}});
  {
    const Database database(options_);
    for (const auto& [name, cursor] : cursors) {
      const Snapshot snapshot = database.find(name)->snapshot();
      EXPECT_THAT(pairs_of(snapshot), ElementsAre("a-b"));
      EXPECT_EQ(follow(snapshot, cursor), name == "same" ? cursor : "expired");
    }
  }
  expect_sound(folder_.path());
}

TEST_F(Migration, KeepsTheFolderSoundAndItsPartitions) {
  set_text_version(nullptr);
  expect_sound(folder_.path());
  expect_migrated(folder_.path());
  expect_sound(folder_.path());
  const auto partitions = Database(options_).find("first")->snapshot().version().partitions;
  ASSERT_TRUE(partitions);
  EXPECT_EQ(partitions->manifest().options.partitions, 2);
}

TEST_F(Migration, IsPartOfAReindex) {
  set_text_version(nullptr);
  reindex_folder(options_, [](const CollectionReport&) {});
  expect_migrated(folder_.path());
}

TEST_F(Migration, SurvivesAPowerCutAtEveryWrite) {
  set_text_version(nullptr);
  const TempFolder copies;
  std::size_t cuts = 0;
  before_each_change_ = [&](const WatchedFiles& files) {
    // Nothing, some or all of what was not synced survives; the last is what a kill leaves.
    constexpr std::array<std::size_t, 3> kTorn{0, 1000, 1'000'000};
    files.copy_survivors(folder_.path(), copies.path() / std::to_string(cuts), kTorn.at(cuts % kTorn.size()));
    ++cuts;
    return rocksdb::IOStatus::OK();
  };
  is_watching_ = true;
  {
    const Database database(options_);
    is_watching_ = false;
  }
  EXPECT_GT(cuts, 20);
  for (std::size_t cut = 0; cut < cuts && !HasFailure(); ++cut) {
    SCOPED_TRACE(cut);
    expect_migrated(copies.path() / std::to_string(cut));
  }
}

}  // namespace
}  // namespace nearjoin::storage
