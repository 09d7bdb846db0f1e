#include "storage/repair/repair.h"

#include <gmock/gmock.h>

#include "storage/write/publish.h"
#include "tests/storage/faults/history.h"
#include "tests/support/temp_folder.h"

namespace nearjoin {
namespace {

class Repair : public testing::Test {
 protected:
  Repair() {
    for (std::size_t step = 0; step < history_.size(); ++step) history_.take_step(step, options_, database_);
  }

  // Commits a change to the derived data alone, which the check must see and a reindex must mend.
  void spoil(const std::function<void(const StoredRecord& grouped, CommitChanges&)>& change,
             const char* fault) {
    CollectionState& state = database_->find("c")->state();
    {
      const auto version = state.current();
      const FetchedRecords all = version->records.read_from(0, 1000, *version->disk);
      const auto grouped = std::ranges::find_if(all.records, [&](const StoredRecord& stored) {
        bool has_group = false;
        Snapshot(version).get(stored.record.id,
                              [&](const Record&, auto group) { has_group = group.has_value(); });
        return has_group && !stored.record.value.empty();
      });
      CommitChanges changes(*version);
      change(*grouped, changes);
      publish(state, changes, Sync::yes);
    }
    database_.reset();
    std::vector<std::string> faults;
    check_folder(options_, [&](const CollectionReport& report) { faults = report.faults; });
    EXPECT_THAT(faults, testing::Contains(testing::HasSubstr(fault)));
    reindex_folder(options_, [](const CollectionReport&) {});
    EXPECT_TRUE(history_.is_kept_in(folder_.path(), history_.size()));
  }

  const History history_;
  TempFolder folder_;
  DatabaseOptions options_{.folder = folder_.path()};
  std::optional<Database> database_;
};

TEST_F(Repair, AValueMissingFromTheIndex) {
  spoil([](const StoredRecord& stored,
           CommitChanges& changes) { changes.entry.erased.add(stored.record.value, stored.node); },
        "index/0");
}

TEST_F(Repair, AStrayId) {
  spoil([](const StoredRecord& stored,
           CommitChanges& changes) { changes.directories[kIds].put(1, stored.seq); },
        "ids");
}

TEST_F(Repair, ARecordMissingFromItsGroup) {
  spoil([](const StoredRecord& stored,
           CommitChanges& changes) { changes.directories[kGroupOf].erase(scatter(stored.seq), stored.seq); },
        "not in one group");
}

TEST_F(Repair, AWrongCount) {
  spoil([](const StoredRecord& /*stored*/, CommitChanges& changes) { ++changes.counters.groups; }, "count");
}

}  // namespace
}  // namespace nearjoin
