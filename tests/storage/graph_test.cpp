#include <future>
#include <list>

#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "storage/partitions/partitions.h"
#include "storage/write/decide.h"
#include "tests/storage/graph_model.h"
#include "tests/storage/interrupt.h"
#include "tests/storage/model_checks.h"
#include "tests/support/eventually.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/temp_folder.h"
#include "tests/support/text_scenarios.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kAmpleMemory = std::uint64_t{1} << 30;
constexpr std::uint64_t kTinyMemory = 64 << 10;

class GraphCase : public testing::Test {
 protected:
  void open(const index::Settings& settings = {.threshold = {3}}, std::uint64_t memory = kAmpleMemory) {
    database_.reset();
    database_.emplace(DatabaseOptions{folder_.path(), memory, {.every = std::chrono::milliseconds(2)}});
    database_->create("c", settings);
  }
  Collection& collection() const { return *database_->find("c"); }

  GraphAnswer neighbours(const std::string& id, std::uint64_t hops) const {
    return GraphQuery{collection().snapshot(), id, [](auto, auto) {}, {}}.neighbours(hops);
  }
  std::vector<PartitionReport> partitions() const {
    std::vector<PartitionReport> all;
    collection().snapshot().partitions([&](const PartitionReport& report) { all.push_back(report); });
    return all;
  }
  void without_builds(const std::function<void()>& work) const {
    interrupt([&](const QueryContext& context) { collection().repartition({}, context); }, work);
  }
  // Through the records 0 to size - 1.
  void link_a_ring(int size) const {
    std::vector<IdPair> links(size);
    for (int i = 0; i < size; ++i) links[i] = {std::to_string(i), std::to_string((i + 1) % size)};
    collection().link(ends_of(links));
  }

  TempFolder folder_;
  std::optional<Database> database_;
};

class GraphHistory : public GraphCase,
                     public testing::WithParamInterface<std::tuple<Scenario, std::uint64_t>> {
 protected:
  std::string any_id() { return fmt::format("r{}", dice_.below(1 + dice_.below(400))); }

  void write_at_random() {
    const std::size_t count = 1 + dice_.below(dice_.pick<std::size_t>({1, 5, 60}));
    std::vector<PlainRow> rows;
    std::vector<IdPair> links;
    std::vector<std::string> ids;
    const std::vector<IdPair> stored(graph_.links().begin(), graph_.links().end());
    for (std::size_t i = 0; i < count; ++i) {
      rows.push_back({any_id(), values_.next(), ""});
      links.push_back(stored.empty() || dice_.one_in(2) ? IdPair{any_id(), any_id()} : dice_.pick(stored));
      if (i % 2 == 0) ids.push_back(any_id());
    }
    switch (dice_.below(6)) {
      case 0:
        for (const std::string& id : ids) graph_.drop_links_of(id);
        return check_remove(collection(), records_, ids);
      case 1:
        EXPECT_EQ(collection().unlink(ends_of(links)), graph_.unlink(links));
        return;
      case 2:
      case 3:
        EXPECT_EQ(collection().link(ends_of(links)), graph_.link(links));
        return;
      default:
        return check_store(collection(), records_, rows, {.skip_matching = dice_.one_in(5)});
    }
  }

  const Scenario scenario_ = std::get<0>(GetParam());
  Dice dice_{GTEST_FLAG_GET(random_seed) * 1'000'003ULL + scenario_.rows + std::get<1>(GetParam())};
  ValueSource values_{scenario_, dice_};
  Model records_{scenario_.distance, scenario_.settings.threshold};
  GraphModel graph_{records_};
};

TEST_P(GraphHistory, AgreesWhileRecordsLinksAndPartitionsChange) {
  int partitioned = 0;
  for (int step = 0; step < 60 && !HasFailure(); ++step) {
    SCOPED_TRACE(fmt::format("step {}", step));
    if (step % 25 == 0) open(scenario_.settings, std::get<1>(GetParam()));
    std::future<void> building;
    if (step % 4 == 1) {
      building = std::async(std::launch::async, &Collection::repartition, &collection(),
                            PartitionOptions{1 + dice_.below(3), dice_.below(7)}, QueryContext{});
    }
    write_at_random();
    if (building.valid()) building.get();
    const Snapshot snapshot = collection().snapshot();
    graph_.check_links_and_groups(snapshot);
    partitioned += graph_.check_queries(snapshot, dice_, 4);
  }
  check_records(collection().snapshot(), records_);
  check_pairs(collection().snapshot(), records_, std::nullopt);
  EXPECT_GT(partitioned, 100);
}

INSTANTIATE_TEST_SUITE_P(Scenarios, GraphHistory,
                         testing::Combine(testing::Values(hamming_scenario(64, 3, "auto", Spread::uniform, 1),
                                                          hamming_scenario(16, 2, "auto", Spread::clustered,
                                                                           2),
                                                          hamming_scenario(4, 2, "auto", Spread::biased, 3),
                                                          text_scenarios().front(), text_scenarios().back()),
                                          testing::Values(kAmpleMemory, kTinyMemory)));

TEST_F(GraphCase, ARecordThatIsDeletedAndStoredInOneCommitLosesItsLinks) {
  open();
  link_a_ring(5);
  WriteRequest request{{.report = Report::none}};
  const std::array<Operation, 2> operations{{{.record = {"0"}, .request = &request, .action = Action::remove},
                                             {.record = {"0"}, .request = &request}}};
  CollectionState& state = collection().core().state;
  state.as_sole_writer([&] {
    const auto version = state.current();
    state.apply(ApplyCommit{decide(*version, operations, kBulk).commit.value()});
  });
  EXPECT_EQ(neighbours("0", 1).total, 0);
  EXPECT_EQ(collection().snapshot().link_count(), 3);
}

TEST_F(GraphCase, QueriesBringPartitionsWhichFollowChangesAndSurviveARestart) {
  open();
  link_a_ring(100);
  EXPECT_EQ(neighbours("0", 3).stats.kind, PartitionKind::index);
  EXPECT_TRUE(eventually([&] { return neighbours("0", 3).stats.kind == PartitionKind::primary; }));
  open();
  EXPECT_EQ(neighbours("0", 3).stats.kind, PartitionKind::primary);
  link_a_ring(200);
  EXPECT_TRUE(eventually([&] { return neighbours("150", 3).stats.kind == PartitionKind::primary; }));
}

TEST_F(GraphCase, AHotspotOnABoundaryGetsAPartitionAndEvenTrafficNone) {
  open();
  link_a_ring(2000);
  collection().repartition({.sets = 1, .partitions = 8}, {});
  Dice dice(1);
  std::string hot;
  for (int query = 0; query < 5000; ++query) {
    const std::string id = std::to_string(dice.below(2000));
    if (neighbours(id, 20).stats.partitions > 1) hot = id;
  }
  EXPECT_EQ(partitions().size(), 8);
  EXPECT_TRUE(eventually([&] {
    for (int query = 0; query < 20; ++query) neighbours(hot, 20);
    return neighbours(hot, 20).stats.partitions == 1;
  }));
  EXPECT_EQ(neighbours(hot, 20).stats.kind, PartitionKind::dynamic);
  EXPECT_LE(partitions().back().records, 2000 / 8);
  EXPECT_EQ(neighbours(hot, 600).total, 1200);

  collection().core().state.current()->partitions->review_workload(Partitions::Clock::now() +
                                                                   std::chrono::minutes(1));
  EXPECT_EQ(partitions().size(), 8);
}

TEST_F(GraphCase, EvenTrafficOverNewLinksIsNoHotspot) {
  open();
  link_a_ring(2000);
  collection().repartition({.sets = 1, .partitions = 8}, {});
  std::vector<IdPair> shortcuts;
  for (int i = 0; i < 1000; i += 25) shortcuts.emplace_back(std::to_string(i), std::to_string(i + 1000));
  collection().link(ends_of(shortcuts));
  without_builds([&] {
    Dice dice(1);
    for (int query = 0; query < 3000; ++query) neighbours(std::to_string(dice.below(2000)), 8);
    EXPECT_TRUE(
        collection().core().state.current()->partitions->review_workload(Partitions::Clock::now()).empty());
    EXPECT_EQ(partitions().size(), 8);
  });
}

TEST_F(GraphCase, ABuildEndsWhenItsCollectionIsDropped) {
  open();
  link_a_ring(2000);
  int steps = 0;
  const QueryContext drop{.between_steps = [&] {
    if (++steps == 3) collection().core().drop();
  }};
  EXPECT_THROW(collection().repartition({}, drop), Error);
  EXPECT_EQ(steps, 3);
}

TEST_F(GraphCase, HubsCliquesAndSmallGroupsAreReadInBatchesAndCutEvenly) {
  constexpr int kEach = 6000;
  open();
  std::vector<PlainRow> rows;
  std::vector<IdPair> links;
  for (int i = 0; i < kEach; ++i) {
    rows.push_back({fmt::format("equal{}", i), std::string(8, 'x'), ""});
    links.emplace_back("hub", fmt::format("leaf{}", i));
  }
  for (int i = 0; i < kEach; i += 2) links.emplace_back(std::to_string(i), std::to_string(i + 1));
  const auto check_build = [&](std::uint64_t records) {
    int steps = 0;
    collection().repartition({.sets = 2, .partitions = 5}, {.between_steps = [&] { ++steps; }});
    EXPECT_LT(steps, 200);
    std::uint64_t placed = 0;
    for (const PartitionReport& partition : partitions()) {
      EXPECT_LE(partition.records, records / 4 + 1);
      placed += partition.records;
    }
    EXPECT_EQ(placed, 2 * records);
  };
  collection().store(row_set_of(rows), {.report = Report::none}, {}, {});
  check_build(kEach);
  collection().link(ends_of(links));
  check_build(3 * kEach + 1);
}

TEST_F(GraphCase, AHubsListCountsAsWorkingMemory) {
  constexpr int kLeaves = 140'000;
  open();
  std::vector<IdPair> links(kLeaves);
  for (int i = 0; i < kLeaves; ++i) links[i] = {"hub", std::to_string(i)};
  collection().link(ends_of(links));
  without_builds([&] {
    const Snapshot snapshot = collection().snapshot();
    const GraphQuery query{snapshot, "hub", [](auto, auto) {}, {}};
    EXPECT_EQ(query.walk(1, 1).total, 2);

    Budget& budget = collection().core().state.shared().budget;
    std::list<MemoryLease> all;
    while (all.size() < 8) all.emplace_back(budget.work, budget.work.limit);
    EXPECT_THROW(query.walk(1, 1), Error);
    EXPECT_EQ(neighbours("7", 1).total, 1);
  });
}

TEST_F(GraphCase, CliquesTakeLinearRoom) {
  open({.threshold = {16}});
  std::vector<PlainRow> rows(2000);
  for (std::uint64_t i = 0; i < rows.size(); ++i) {
    const std::uint64_t code = i % 2 == 0 ? i : 0;
    rows[i] = {std::to_string(i), {reinterpret_cast<const char*>(&code), sizeof code}, ""};
  }
  collection().store(row_set_of(rows), {.report = Report::none}, {}, {});
  collection().repartition({.sets = 1, .partitions = 1}, {});
  EXPECT_LT(partitions().at(0).bytes, 20 * rows.size());
  EXPECT_EQ(neighbours("1", 2).total, rows.size() - 1);
}

TEST_F(GraphCase, AGraphLargerThanTheWorkingMemoryIsCutARegionAtATime) {
  constexpr int kSize = 40'000;
  open({.threshold = {3}}, kTinyMemory);
  link_a_ring(kSize);
  {
    Budget& budget = collection().core().state.shared().budget;
    const MemoryLease most(budget.work, budget.work.limit);
    const MemoryLease nearly_all(budget.work, budget.work.limit);
    collection().repartition({.sets = 2, .partitions = 1}, {});
  }
  std::uint64_t records = 0;
  for (const PartitionReport& partition : partitions()) records += partition.records;
  EXPECT_EQ(records, 2 * kSize);
  EXPECT_GT(partitions().size(), 4);
  const GraphAnswer walked = neighbours("20000", 1000);
  EXPECT_EQ(walked.total, 2000);
  EXPECT_EQ(walked.stats.kind, PartitionKind::primary);
  const GraphQuery across{collection().snapshot(), "0", [](auto, auto) {}, {}};
  EXPECT_EQ(across.path_to("20000").total, 20'001);
}

}  // namespace
}  // namespace nearjoin::storage
