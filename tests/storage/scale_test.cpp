// What only larger collections do: split key ranges, cut dense batches, plan again, trim the feed.

#include <gtest/gtest.h>

#include "index/join/one_shot.h"
#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "storage/state/removals.h"
#include "tests/storage/interrupt.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/row_set.h"
#include "tests/support/temp_folder.h"
#include "tests/support/transcript.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kAmpleMemory = 1 << 30;

std::string code_of(std::uint64_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

class Scale : public testing::TestWithParam<std::uint64_t> {
 protected:
  void open(const std::filesystem::path& folder) {
    database_.reset();
    database_.emplace(DatabaseOptions{folder, GetParam()});
    database_->create("c", settings_);
  }
  std::shared_ptr<Collection> collection() { return database_->find("c"); }

  void store(const std::vector<std::string>& values) {
    std::vector<PlainRow> rows;
    rows.reserve(values.size());
    for (const std::string& value : values) rows.push_back({std::to_string(next_id_++), value, ""});
    live_.insert(live_.end(), rows.begin(), rows.end());
    collection()->store(row_set_of(rows), {.report = Report::none}, {}, {});
  }

  void remove_if(const std::function<bool()>& chosen) {
    Strings ids;
    std::erase_if(live_, [&](const PlainRow& row) { return chosen() && (ids.push_back(row.id), true); });
    EXPECT_EQ(collection()->remove(ids), ids.size());
  }

  // Searches against brute force; groups against the one-shot join, which has its own test.
  void check() {
    const Snapshot snapshot = collection()->snapshot();
    ASSERT_EQ(snapshot.record_count(), live_.size());
    Values queries;
    for (int i = 0; i < 40; ++i) queries.push_back(dice_.pick(live_).value);
    const AnswerSink compare = [&](std::size_t query, const index::Answer& answer,
                                   const index::SearchStats&) {
      Transcript found;
      Transcript wanted;
      for (const index::Match& match : answer.matches())
        found.push_back(pair_text(match.record.id, "", match.distance));
      for (const PlainRow& row : live_) {
        const index::Distance distance = plain_hamming_distance(row.value, queries[query]);
        if (distance <= settings_.threshold) wanted.push_back(pair_text(row.id, "", distance));
      }
      EXPECT_TRUE(same(sorted(found), sorted(wanted)));
    };
    snapshot.search(queries, {.limit = live_.size()}, compare, {});

    Transcript stored;
    Transcript joined;
    snapshot.groups(write_groups(stored));
    const formats::RowSet rows = row_set_of(live_);
    index::OneShot{settings_}.groups(rows, write_groups(joined));
    EXPECT_TRUE(same(stored, joined));
    EXPECT_EQ(snapshot.group_count(), joined.size());
  }

  index::Settings settings_{.threshold = {3}};
  Dice dice_{7};
  std::vector<PlainRow> live_;
  std::size_t next_id_ = 0;
  TempFolder folder_;
  TempFolder copy_;
  std::optional<Database> database_;
};

TEST_P(Scale, RangesSplitAndPlansChangeAsItGrows) {
  open(folder_.path());
  const Scenario scenario = hamming_scenario(64, 3, "auto", Spread::biased, 0);
  ValueSource source(scenario, dice_);
  for (int round = 0; round < 8; ++round) {
    std::vector<std::string> values(round == 0 ? 500 : 12'000);
    for (std::string& value : values) {
      while (value.empty()) value = source.next();
    }
    store(values);
    remove_if([&] { return dice_.one_in(round == 5 ? 2 : 20); });
    if (round % 2 == 1) collection()->core().flusher.flush();
    if (round % 3 == 2) check();
  }
  collection()->core().replanner.replan_if_due({});
  open(folder_.path());
  check();
  EXPECT_EQ(collection()->snapshot().algorithm(), "multi_index");
  EXPECT_GT(collection()->snapshot().version().index.tables[0].ranges().size(), 2U);
}

TEST_P(Scale, LongBucketsAreSiftedInDeltasAndReplicas) {
  settings_ = {.threshold = {3}, .bits = 40, .algorithm = "splitting"};
  open(folder_.path());
  const Scenario scenario = hamming_scenario(40, 3, "splitting", Spread::clustered, 0);
  ValueSource source(scenario, dice_);
  for (int round = 0; round < 3; ++round) {
    collection()->core().flusher.flush();
    std::vector<std::string> values(12'000);
    for (std::string& value : values) {
      while (value.empty()) value = source.next();
    }
    store(values);
    remove_if([&] { return dice_.one_in(10); });
    check();
  }
  index::SearchStats spent;
  collection()->snapshot().search_id(
      live_.back().id, {.explain = true},
      [&](std::size_t, const index::Answer&, const index::SearchStats& stats) { spent = stats; });
  // A page from disk has no fingerprints.
  EXPECT_GT(GetParam() == kAmpleMemory ? spent.fingerprints : spent.disk_probes, 0U);
}

TEST_P(Scale, ACliqueOfDistinctValuesIsOneGroup) {
  settings_.threshold = {12};
  open(folder_.path());
  std::vector<std::string> values(2500);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = code_of(i * 0x10000);
  store(values);
  check();
  remove_if([&] { return dice_.one_in(10); });
  check();
  EXPECT_EQ(collection()->snapshot().group_count(), 1U);
}

// A copy of a folder that is open, with upkeep held off, is what a crash leaves.
TEST_P(Scale, OpeningReplaysTheJournal) {
  open(folder_.path());
  std::vector<std::string> values(300);
  for (std::string& value : values) value = code_of(dice_.below(1 << 20));
  store(values);
  collection()->core().flusher.flush();
  interrupt([&](const QueryContext& context) { collection()->core().flusher.flush(context); },
            [&] {
              remove_if([&] { return dice_.one_in(3); });
              std::filesystem::copy(folder_.path(), copy_.path(), std::filesystem::copy_options::recursive);
            });
  open(copy_.path());
  check();
}

TEST_P(Scale, AnAlgorithmChosenDuringARebuildIsNotForgotten) {
  open(folder_.path());
  std::vector<std::string> values(20'000);
  for (std::string& value : values) value = code_of(dice_.word());
  store(values);
  index::Settings naive = settings_;
  naive.algorithm = "naive";
  database_->create("c", naive);
  collection()->core().replanner.replan_if_due({.between_steps = [&] { database_->create("c", settings_); }});
  database_->create("c", settings_);
  collection()->core().replanner.replan_if_due({});
  EXPECT_EQ(collection()->snapshot().algorithm(), "multi_index");
}

TEST_P(Scale, AFollowerThatFallsFarBehindIsToldSo) {
  settings_.threshold = {0};
  open(folder_.path());
  const ChangeSink ignore{[](auto...) {}, [](auto) {}};
  const auto cursor_after = [&](const std::string& cursor) {
    return collection()->snapshot().changes(cursor, 1, ignore, {}).cursor;
  };
  const std::string early = cursor_after("");
  for (int round = 0; round < 3; ++round) {
    store(std::vector<std::string>(round < 2 ? kLeastRemovalsKept * 6 / 10 : 1));
    remove_if([] { return true; });
  }
  try {
    cursor_after(early);
    ADD_FAILURE() << "the cursor still holds";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::cursor_expired);
  }
  EXPECT_NO_THROW(cursor_after(cursor_after("")));
}

INSTANTIATE_TEST_SUITE_P(Memory, Scale, testing::Values(kAmpleMemory, 64 << 10));

}  // namespace
}  // namespace nearjoin::storage
