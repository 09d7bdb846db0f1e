#include <spdlog/spdlog.h>

#include <atomic>

#include "tests/storage/faults/history.h"
#include "tests/storage/faults/watched_files.h"
#include "tests/support/eventually.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::storage {
namespace {

using rocksdb::IOStatus;

// NEARJOIN_FAULT_EVERY=1 tries every operation.
std::uint64_t fault_every(std::uint64_t by_default) {
  const char* const given = std::getenv("NEARJOIN_FAULT_EVERY");
  return given != nullptr ? std::stoull(given) : by_default;
}

// A database on watched files.
struct Rig {
  explicit Rig(WatchedFiles::Hook hook)
      : files(std::make_shared<WatchedFiles>(std::move(hook))), env(rocksdb::NewCompositeEnv(files)) {}

  TempFolder folder;
  std::shared_ptr<WatchedFiles> files;
  std::unique_ptr<rocksdb::Env> env;
  DatabaseOptions options{.folder = folder.path(), .memory = 1 << 20, .env = env.get()};
  std::optional<Database> database;
};

class Faults : public testing::Test {
 protected:
  Faults() { spdlog::set_level(spdlog::level::off); }
  ~Faults() override { spdlog::set_level(spdlog::level::info); }

  // One run of the history stands for many: each cut takes a copy of what would have survived it.
  std::size_t cuts_that_lose_writes(std::uint64_t every, bool syncs) {
    const TempFolder copies;
    std::vector<std::size_t> cuts;  // the steps that were acknowledged at each
    std::atomic<std::size_t> acknowledged = 0;
    std::filesystem::path folder;
    Rig rig([&](std::uint64_t operation, const WatchedFiles& files) {
      if (operation % every != 0) return IOStatus::OK();
      files.copy_survivors(folder, copies.path() / std::to_string(cuts.size()), cuts.size() % 2 * 100);
      cuts.push_back(acknowledged);
      return IOStatus::OK();
    });
    folder = rig.folder.path();
    for (; acknowledged < history_.size(); ++acknowledged)
      history_.take_step(acknowledged, rig.options, rig.database, syncs);
    rig.database.reset();

    RecordProperty("cuts", std::to_string(cuts.size()));
    std::size_t losing = 0;
    for (std::size_t cut = 0; cut < cuts.size() && !HasFailure(); ++cut) {
      SCOPED_TRACE(fmt::format("operation {}, in step {}", cut * every, cuts[cut]));
      losing += history_.is_kept_in(copies.path() / std::to_string(cut), cuts[cut]) ? 0 : 1;
    }
    return losing;
  }

  // Fails `count` operations from `first` on. False if the history has fewer.
  bool run_with_failure(const IOStatus& failure, std::uint64_t first, std::uint64_t count) {
    SCOPED_TRACE(fmt::format("operation {}", first));
    std::atomic<bool> has_failed = false;
    Rig rig([&](std::uint64_t operation, const WatchedFiles& /*files*/) {
      if (operation < first || operation >= first + count) return IOStatus::OK();
      has_failed = true;
      return failure;
    });
    std::size_t acknowledged = 0;
    std::string last_error;
    const auto takes_step = [&] {
      try {
        history_.take_step(acknowledged, rig.options, rig.database);
        return true;
      } catch (const Error& error) {
        EXPECT_TRUE(has_failed && (error.code() == ErrorCode::disk_full) == failure.IsNoSpace())
            << error.what();
        last_error = error.what();
        if (last_error.ends_with("restart nearjoind")) rig.database.reset();
        return HasFailure();
      }
    };
    while (acknowledged < history_.size() && (failure.IsNoSpace() ? eventually(takes_step) : takes_step()))
      ++acknowledged;
    EXPECT_TRUE(!failure.IsNoSpace() || acknowledged == history_.size())
        << "it never recovered: " << last_error;
    rig.database.reset();

    // The power goes too, so what was acknowledged after the failure must have been synced as well.
    const TempFolder copy;
    rig.files->copy_survivors(rig.folder.path(), copy.path(), first % 2 * 1'000'000);
    EXPECT_TRUE(history_.is_kept_in(copy.path(), acknowledged));
    return has_failed && !HasFailure();
  }

  const History history_;
};

TEST_F(Faults, PowerLossKeepsEveryAcknowledgedWrite) {
  EXPECT_EQ(cuts_that_lose_writes(fault_every(7), true), 0);
}

TEST_F(Faults, PowerLossWithoutTheSyncLosesWrites) { EXPECT_GT(cuts_that_lose_writes(23, false), 0); }

TEST_F(Faults, AFailingWriteLosesNothingAcknowledged) {
  std::uint64_t first = 0;
  while (run_with_failure(IOStatus::IOError("injected"), first, 1)) first += fault_every(31);
  RecordProperty("operations", std::to_string(first));
  EXPECT_GT(first, 200);
}

TEST_F(Faults, WritesResumeAfterAFullDisk) {
  std::uint64_t first = 0;
  while (run_with_failure(IOStatus::NoSpace("injected"), first, 1 + first % 2)) first += fault_every(37);
  EXPECT_GT(first, 200);
}

}  // namespace
}  // namespace nearjoin::storage
