// A large request must give what the same rows give in small ones, which do not look ahead.

#include <gtest/gtest.h>

#include <map>
#include <set>

#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "storage/state/ranges.h"
#include "tests/support/eventually.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/row_set.h"
#include "tests/support/temp_folder.h"
#include "tests/support/transcript.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kSmallRequest = 30'000;

enum class Others : std::uint8_t { none, store, store_and_remove };

struct Case {
  std::string name;
  unsigned bits = 64;
  unsigned radius = 3;
  std::uint64_t memory = 64 << 10;
  std::size_t stored_before = 20'000;
  std::size_t rows = 140'000;
  bool skip_matching = false;
  Others others = Others::none;
  std::size_t others_from = 0;  // the row before which they do not write
};

void PrintTo(const Case& each, std::ostream* out) { *out << each.name; }

// One collection, and all that its writes have reported.
struct Side {
  explicit Side(const Case& given) : database(DatabaseOptions{folder.path(), given.memory}) {
    database.create("c", {.threshold = {given.radius}, .bits = given.bits});
    collection = database.find("c");
    options = {.skip_matching = given.skip_matching, .report = Report::all, .limit = 3};
  }

  static std::string_view shown(std::string_view id) { return id.find('-') == id.npos ? id : "assigned"; }

  void store(std::span<const PlainRow> rows, const std::function<void(std::size_t row)>& on_outcome = {}) {
    const OutcomeSink note = [&](const Outcome& outcome) {
      if (on_outcome) on_outcome(outcome.line - 1);
      std::string& line = outcomes.emplace_back(fmt::format(
          "{} is {} with {}", shown(outcome.id), static_cast<int>(outcome.result), outcome.answer.total));
      for (const index::Match& match : outcome.answer.matches())
        line += pair_text(shown(match.record.id), "", match.distance);
    };
    collection->store(row_set_of({rows.begin(), rows.end()}), options, note, {});
  }

  Transcript groups() const {
    Transcript lines;
    collection->snapshot().groups(
        [write = write_groups(lines)](std::string_view id, auto position, auto size) {
          write(shown(id), position, size);
        });
    return lines;
  }

  Budget& budget() const { return collection->core().state.shared().budget; }

  TempFolder folder;
  Database database;
  std::shared_ptr<Collection> collection;
  StoreOptions options;
  Transcript outcomes;
};

class LookingAhead : public testing::TestWithParam<Case> {
 protected:
  // Some rows have no id, and some the id of an earlier row.
  std::vector<PlainRow> draw(std::size_t count) {
    std::vector<PlainRow> rows(count);
    for (PlainRow& row : rows) {
      row.value = dice_.one_in(8) ? source_.next() : scenario_.fresh_value(dice_);
      if (!dice_.one_in(10)) row.id = std::to_string(dice_.one_in(10) ? dice_.below(ids_ + 1) : ++ids_);
    }
    return rows;
  }

  // Another writer brings rows that the request has yet to store: as they are, and a little changed.
  std::function<void(Side&)> write_of_another(std::span<const PlainRow> to_come) {
    std::vector<PlainRow> rows;
    for (int i = 0; i < 200; ++i) {
      PlainRow row = dice_.pick(to_come);
      if (row.id.empty() || std::stoull(row.id) < ids_ * 9 / 10 || !taken_.insert(row.id).second) row.id = "";
      if (!row.value.empty() && dice_.one_in(2)) row.value = scenario_.value_near(dice_, row.value);
      rows.push_back(row);
    }
    Strings removed;
    while (GetParam().others == Others::store_and_remove && removed.size() < 200)
      removed.push_back(std::to_string(dice_.below(ids_)));
    return [=](Side& side) {
      side.collection->store(row_set_of(rows), {.skip_matching = true, .report = Report::none}, {}, {});
      side.collection->remove(removed);
    };
  }

  Dice dice_{11};
  Scenario scenario_ = hamming_scenario(GetParam().bits, GetParam().radius, "auto", Spread::uniform, 0);
  ValueSource source_{scenario_, dice_};
  std::size_t ids_ = 0;
  std::set<std::string> taken_;
};

TEST_P(LookingAhead, ChangesNoOutcome) {
  const Case& given = GetParam();
  const std::vector<PlainRow> before = draw(given.stored_before);
  const std::vector<PlainRow> rows = draw(given.rows);
  Side at_once(given);
  Side in_parts(given);
  for (Side* side : {&at_once, &in_parts}) side->store(before);

  // The other writer comes after a commit, and so before the first row of the next.
  std::map<std::size_t, std::function<void(Side&)>> writes_before;
  std::function<void(Side&)> latest;
  std::uint64_t feed_end = 0;
  const auto interrupt = [&](std::size_t row) {
    if (given.others == Others::none || at_once.collection->snapshot().feed_end() == feed_end) return;
    feed_end = at_once.collection->snapshot().feed_end();
    if (row < given.others_from) return;
    if (latest) writes_before[row] = latest;
    latest = write_of_another(std::span(rows).subspan(row));
    latest(at_once);
    feed_end = at_once.collection->snapshot().feed_end();
  };
  {
    // This leaves room for a window of about half the rows.
    const MemoryLease taken(at_once.budget().work, given.memory < 1 << 20 ? 29 << 20 : 0);
    at_once.store(rows, interrupt);
  }
  writes_before[rows.size()] = latest;

  std::size_t next = 0;
  for (const auto& [end, write] : writes_before) {
    for (; next < end; next = std::min(next + kSmallRequest, end))
      in_parts.store(std::span(rows).subspan(next, std::min(kSmallRequest, end - next)));
    if (write) write(in_parts);
  }
  EXPECT_TRUE(same(at_once.outcomes, in_parts.outcomes));
  EXPECT_TRUE(same(at_once.groups(), in_parts.groups()));
  if (given.stored_before > 0) return;
  const auto probes = [](const Side& side) {
    return side.budget().probes.memory + side.budget().probes.disk;
  };
  EXPECT_LT(probes(at_once), probes(in_parts) / 5 * 4) << "a first window needs no probes";
}

// Short entries make a search fetch values, which the collection may have lost by then.
TEST(Foresight, PassesOverAnotherWritersValueThatItHasErased) {
  constexpr std::size_t kRows = 180'000;
  const Scenario scenario = hamming_scenario(256, 31, "auto", Spread::uniform, 0);
  Dice dice(3);
  std::vector<PlainRow> rows(kRows);
  for (std::size_t i = 0; i < kRows; ++i) rows[i] = {std::to_string(i), scenario.fresh_value(dice)};
  std::vector<PlainRow> others(50);
  for (std::size_t i = 0; i < others.size(); ++i) {
    others[i] = {rows[40'000 + i].id, rows[kRows - 1 - i].value};
    for (int flips = 0; flips < 28; ++flips)
      others[i].value[dice.below(32)] ^= static_cast<char>(1 << dice.below(8));
  }
  Side side({.bits = 256, .radius = 31, .memory = 1 << 30});
  side.store(rows, [&](std::size_t row) {
    if (row == 0) side.collection->store(row_set_of(others), {.report = Report::none}, {}, {});
  });
  const Snapshot snapshot = side.collection->snapshot();
  EXPECT_EQ(snapshot.version().index.tables[1].shape().width, 1U);
  EXPECT_EQ(snapshot.record_count(), kRows);
  EXPECT_EQ(snapshot.group_count(), 0U);
}

// The rebalancer may make the cold replicas again at any time, so only the hot one is looked for.
TEST(ReplicaLoan, WidensAWindowAndSparesTheHotReplicas) {
  const Scenario scenario = hamming_scenario(64, 3, "auto", Spread::uniform, 0);
  Dice dice(5);
  std::vector<PlainRow> rows(400'000);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const bool is_near = i > 0 && dice.one_in(10);
    rows[i] = {std::to_string(i),
               is_near ? scenario.value_near(dice, rows[dice.below(i)].value) : scenario.fresh_value(dice)};
  }
  const auto first = std::span(rows).first(300'000);
  const auto second = std::span(rows).subspan(first.size());
  Side small({.memory = 20 << 20});
  Side ample({.memory = 1 << 30});
  for (Side* side : {&small, &ample}) side->store(first);
  ample.store(second);

  const auto hot_range = [&] { return list_ranges(small.collection->snapshot().version()).front(); };
  hot_range().heat->set(1e9);
  ASSERT_TRUE(eventually([&] { return hot_range().replicated; }));
  const Budget& budget = small.budget();
  const MemoryLease taken(small.budget().work, 35 << 20);
  std::uint64_t most_lent = 0;
  small.store(second, [&](std::size_t row) {
    if (row % 10'000 != 0) return;
    most_lent = std::max<std::uint64_t>(most_lent, budget.lent);
    EXPECT_TRUE(hot_range().replicated);
  });
  EXPECT_GT(most_lent, 0U);
  EXPECT_LE(most_lent, budget.replica_limit / 4 * 3);
  EXPECT_EQ(budget.lent, 0U);
  EXPECT_TRUE(same(small.outcomes, ample.outcomes));
  EXPECT_TRUE(same(small.groups(), ample.groups()));
}

INSTANTIATE_TEST_SUITE_P(
    Codes, LookingAhead,
    testing::Values(Case{.name = "on_disk"},
                    Case{.name = "wide_in_memory",
                         .bits = 256,
                         .radius = 31,
                         .memory = 1 << 30,
                         .stored_before = 0,
                         .rows = 70'000},
                    Case{.name = "only_if_new", .stored_before = 0, .skip_matching = true},
                    Case{.name = "beside_a_writer", .stored_before = 0, .others = Others::store},
                    Case{.name = "beside_deletes", .others = Others::store_and_remove},
                    // So much of the window is used by then that a smaller one follows.
                    Case{.name = "beside_late_deletes",
                         .radius = 8,
                         .memory = 1 << 30,
                         .rows = 340'000,
                         .others = Others::store_and_remove,
                         .others_from = 90'000}));

}  // namespace
}  // namespace nearjoin::storage
