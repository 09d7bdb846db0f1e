#include <gmock/gmock.h>

#include "base/hashing.h"
#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "storage/repair/audit.h"
#include "storage/state/secondary_indexes.h"
#include "storage/write/decide.h"
#include "tests/storage/contents.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::storage {
namespace {

static_assert(sizeof(Seq) == 8 && std::is_trivially_copyable_v<Seq>);
static_assert(!std::is_convertible_v<std::uint64_t, Seq> && !std::is_constructible_v<Seq, GroupLabel>);
static_assert(!std::equality_comparable_with<KeyspaceId, TableId>);

// The follower gets only the bytes of the leader's commits. It has another plan, and no memory for replicas.
class Commits : public testing::Test {
 protected:
  Commits() {
    index::Settings settings = scenario_.settings;
    leader_.create("c", settings);
    settings.algorithm = "naive";
    follower_.create("c", settings);
  }

  // Returns the commit's bytes, or none if nothing changes.
  std::string lead(Action kind) {
    std::vector<PlainRow> rows(1 + dice_.below(20));
    std::vector<std::string> others(rows.size());
    std::vector<Operation> operations;
    WriteRequest request{{.report = Report::none}};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Action action = kind == Action::store && dice_.one_in(4) ? Action::remove : kind;
      const std::size_t id = dice_.below(80);
      rows[i].id = action == Action::store && dice_.one_in(10) ? "" : std::to_string(id);
      others[i] = std::to_string(id + 1 + dice_.below(2));
      if (action == Action::store) {
        rows[i].value = values_.next();
        rows[i].meta = fmt::format("\"{}\"", std::string(dice_.pick<std::size_t>({1, 2, 2000}), 'x'));
      }
      operations.push_back(
          {{rows[i].id, rows[i].value, "", rows[i].meta}, i, &request, action, 0, others[i]});
    }
    const auto version = leader_.find("c")->core().state.current();
    const Decision decision = decide(*version, operations, kBulk);
    EXPECT_EQ(leader_.find("c")->snapshot().feed_end(), version->counters.next_seq);
    if (!decision.commit) return "";
    apply(*decision.commit, leader_);
    return decision.commit->encode();
  }

  static void apply(const Commit& commit, const Database& database) {
    CollectionState& state = database.find("c")->core().state;
    state.as_sole_writer([&] { state.apply(ApplyCommit{commit}); });
  }

  const Scenario scenario_ = hamming_scenario(16, 2, "multi_index", Spread::clustered, 100);
  Dice dice_{1};
  ValueSource values_{scenario_, dice_};
  std::array<TempFolder, 2> folders_;
  Database leader_{{.folder = folders_[0].path()}};
  Database follower_{{.folder = folders_[1].path(), .memory = 64 << 10}};
};

TEST_F(Commits, GiveAnotherDatabaseTheSameContents) {
  for (int step = 0; step < 120; ++step) {
    const std::string bytes = lead(dice_.pick({Action::store, Action::store, Action::link, Action::unlink}));
    if (!bytes.empty()) apply(Commit::decode(bytes), follower_);
    ASSERT_EQ(contents_of(follower_.find("c")->snapshot()), contents_of(leader_.find("c")->snapshot()))
        << step;
  }
  const Snapshot copy = follower_.find("c")->snapshot();
  EXPECT_GT(copy.group_count(), 0U);
  EXPECT_GT(copy.link_count(), 0U);
  EXPECT_THAT(audit(copy.version()), testing::IsEmpty());
}

TEST_F(Commits, MarkPartitionsThatTheDeciderDoesNotHave) {
  for (int step = 0; step < 10; ++step) apply(Commit::decode(lead(Action::store)), follower_);
  follower_.find("c")->repartition({}, {});
  const Seq end = follower_.find("c")->snapshot().version().counters.next_seq;
  for (int step = 0; step < 10; ++step) apply(Commit::decode(lead(Action::store)), follower_);

  const Snapshot copy = follower_.find("c")->snapshot();
  int gainers = 0;
  copy.pairs({},
             [&](auto older, auto newer, index::Distance) {
               const Seq seq = require_record(copy.version(), older)[0].seq;
               if (seq >= end || require_record(copy.version(), newer)[0].seq < end) return;
               ++gainers;
               EXPECT_TRUE(copy.version().partitions->marks().has_changed(seq)) << older;
             },
             {});
  EXPECT_GT(gainers, 0);
}

TEST_F(Commits, AreRefusedOutOfOrder) {
  const Commit first = Commit::decode(lead(Action::link));
  const Commit second = Commit::decode(lead(Action::store));
  EXPECT_THROW(apply(second, follower_), Error);
  apply(first, follower_);
  EXPECT_THROW(apply(first, follower_), Error);
  apply(second, follower_);
  EXPECT_EQ(contents_of(follower_.find("c")->snapshot()), contents_of(leader_.find("c")->snapshot()));
}

TEST_F(Commits, AreRefusedIfAnyByteIsDamaged) {
  const std::string bytes = lead(Action::link);
  EXPECT_EQ(Commit::decode(bytes).encode(), bytes);
  EXPECT_THROW(Commit::decode(bytes + '\0'), Error);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    EXPECT_THROW(Commit::decode(damaged), Error) << at;
    EXPECT_THROW(Commit::decode(bytes.substr(0, at)), Error) << at;
  }
}

TEST(Commit, WithSettingsThatAreNoJsonIsDamagedDespiteItsChecksum) {
  const std::string good = Commit{.settings = index::Settings{.threshold = {3}, .bits = 1000}}.encode();
  for (const char* number : {"10,0", "9e999"}) {
    std::string bytes = good.substr(0, good.size() - 8);
    bytes.replace(bytes.find("1000"), std::strlen(number), number);
    std::array<unsigned char, 8> checksum{};
    boost::endian::store_big_u64(checksum.data(), hash_bytes(bytes));
    EXPECT_THROW(Commit::decode(bytes.append(checksum.begin(), checksum.end())), Error) << number;
  }
}

}  // namespace
}  // namespace nearjoin::storage
