#include "tests/storage/faults/history.h"

#include "storage/lifecycle/collection_core.h"
#include "storage/repair/repair.h"
#include "tests/storage/follower.h"
#include "tests/storage/model_checks.h"
#include "tests/support/hamming_scenarios.h"

namespace nearjoin::storage {
namespace {

bool has_the_truth_of(const Snapshot& snapshot, const Model& records, const GraphModel& graph) {
  std::vector<IdPair> expected;
  for (const std::size_t record : records.records())
    expected.emplace_back(records[record].id, records[record].value);
  std::vector<IdPair> stored;
  snapshot.records([&](const index::Record& record) { stored.emplace_back(record.id, record.value); });
  return stored == expected && snapshot.link_count() == graph.links().size();
}

}  // namespace

History::History() : scenario_(hamming_scenario(64, 3, "multi_index", Spread::clustered, 0)) {
  using enum Kind;
  Dice dice(1);
  ValueSource values(scenario_, dice);
  const auto any_id = [&] { return std::to_string(dice.below(120)); };
  std::vector<IdPair> linked;
  for (const Kind kind :
       {store, store,       link,  remove, flush,  store, unlink,  compact, store, replan, remove,
        link,  repartition, store, reopen, remove, store, reindex, store,   flush, link,   remove}) {
    Step& step = steps_.emplace_back(Step{kind});
    std::set<std::string> ids;
    while (ids.size() < (kind == store ? 30 : 10)) ids.insert(any_id());
    for (const std::string& id : ids) {
      step.rows.push_back({id, values.next(), ""});
      step.links.push_back(kind == unlink ? dice.pick(linked) : IdPair{id, any_id()});
    }
    if (kind == link) linked = step.links;
  }
}

void History::take_step(std::size_t step, const DatabaseOptions& options, std::optional<Database>& database,
                        bool syncs) const {
  const auto& [kind, rows, links] = steps_[step];
  if (kind == Kind::reopen || kind == Kind::reindex) database.reset();
  if (kind == Kind::reindex) reindex_folder(options, [](const CollectionReport&) {});
  if (!database) database.emplace(options);
  if (step == 0) database->create("c", scenario_.settings);
  Collection& collection = *database->find("c");
  CollectionCore& core = collection.core();
  WriteQueue unsynced(core.state, core.flusher, core.compactor, Sync::no);
  WriteQueue& writes = syncs ? core.writes : unsynced;
  Strings ids;
  for (const PlainRow& row : rows) ids.push_back(row.id);
  index::Settings replanned = scenario_.settings;
  replanned.algorithm = "anchors";

  if (kind == Kind::store) writes.store(row_set_of(rows), {.report = Report::none}, {}, {});
  if (kind == Kind::remove) writes.write_by_id(Action::remove, ids);
  if (kind == Kind::link) writes.write_by_id(Action::link, ends_of(links));
  if (kind == Kind::unlink) writes.write_by_id(Action::unlink, ends_of(links));
  if (kind == Kind::flush) core.flusher.flush();
  if (kind == Kind::compact) core.state.shared().disk.compact(core.state.current()->keyspace());
  if (kind == Kind::repartition) collection.repartition({2, 3}, {});
  if (kind == Kind::replan) {
    database->create("c", replanned);
    core.replanner.replan_if_due({});
  }
}

void History::apply(const Step& step, Model& records, GraphModel& graph) {
  if (step.kind == Kind::link) graph.link(step.links);
  if (step.kind == Kind::unlink) graph.unlink(step.links);
  if (step.kind != Kind::store && step.kind != Kind::remove) return;
  for (const PlainRow& row : step.rows) {
    const std::optional<std::size_t> old = records.find(row.id);
    if (step.kind == Kind::store && old && records[*old].value == row.value) continue;
    if (old) records.remove(*old);
    step.kind == Kind::store ? void(records.add(row)) : graph.drop_links_of(row.id);
  }
}

bool History::is_kept_in(const std::filesystem::path& folder, std::size_t acknowledged) const {
  const DatabaseOptions options{.folder = folder, .memory = 1 << 20};
  Model records(scenario_.distance, scenario_.settings.threshold);
  GraphModel graph(records);
  for (const Step& step : std::span(steps_).first(acknowledged)) apply(step, records, graph);
  {
    const Database database(options);
    bool exists = false;
    database.list([&](const CollectionSummary&) { exists = true; });
    if (!exists) return acknowledged == 0;
    const Snapshot snapshot = database.find("c")->snapshot();
    if (!has_the_truth_of(snapshot, records, graph) && acknowledged < size())
      apply(steps_[acknowledged], records, graph);
    if (!has_the_truth_of(snapshot, records, graph)) return false;

    check_pairs(snapshot, records, std::nullopt);
    graph.check_links_and_groups(snapshot);
    Dice dice(acknowledged);
    graph.check_queries(snapshot, dice, 2);
    Follower follower;
    follower.catch_up(snapshot, 1000);
    EXPECT_TRUE(same(follower.pairs(), pairs_of(records))) << "in the feed";
  }
  check_folder(options,
               [](const CollectionReport& report) { EXPECT_EQ(report.faults, std::vector<std::string>()); });
  return true;
}

}  // namespace nearjoin::storage
