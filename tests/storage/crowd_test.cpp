// Values and groups with very many records, and answers that are too long to hold.

#include <gmock/gmock.h>

#include <list>

#include "index/join/one_shot.h"
#include "index/metrics/registry.h"
#include "storage/database.h"
#include "storage/lifecycle/collection_core.h"
#include "storage/repair/audit.h"
#include "storage/state/secondary_indexes.h"
#include "storage/write/draft.h"
#include "tests/support/hamming_scenarios.h"
#include "tests/support/temp_folder.h"
#include "tests/support/transcript.h"

namespace nearjoin::storage {
namespace {

constexpr std::uint64_t kAll = ~std::uint64_t{0};

std::string code_of(std::uint64_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

// These codes lie on a line: the distance of two is the difference of their levels.
std::string code_at(std::uint64_t level) { return code_of((std::uint64_t{1} << level) - 1); }

Transcript transcript_of(const index::Answer& answer) {
  Transcript lines{std::to_string(answer.total)};
  for (const index::Match& match : answer.matches())
    lines.push_back(pair_text(match.record.id, "", match.distance));
  return lines;
}

class Crowd : public testing::TestWithParam<std::uint64_t> {
 protected:
  Crowd() { open(); }

  void open() {
    database_.reset();
    database_.emplace(DatabaseOptions{folder_.path(), GetParam()});
    database_->create("c", {.threshold = {1}});
  }
  Collection& collection() { return *database_->find(name_); }

  // Leaves all work with the smallest steps that it has.
  void use_up_memory() {
    MemoryPool& pool = collection().snapshot().version().budget->work;
    while (hogs_.emplace_back(pool, kAll).bytes() > 0) {
    }
  }

  void store(std::size_t count, const std::function<std::string()>& value) {
    std::vector<PlainRow> rows(count);
    for (PlainRow& row : rows) row = {std::to_string(next_id_++), value(), ""};
    live_.insert(live_.end(), rows.begin(), rows.end());
    collection().store(row_set_of(rows), {.report = Report::none}, {}, {});
  }
  void store_at(std::size_t count, std::uint64_t level) {
    store(count, [&] { return code_at(level); });
  }
  void remove_if(const std::function<bool(const PlainRow&)>& chosen) {
    Strings ids;
    std::erase_if(live_, [&](const PlainRow& row) { return chosen(row) && (ids.push_back(row.id), true); });
    EXPECT_EQ(collection().remove(ids), ids.size());
  }
  void remove_level(std::uint64_t level) {
    remove_if([&](const PlainRow& row) { return row.value == code_at(level); });
  }

  Transcript expected(std::string_view value, const SearchOptions& options,
                      std::string_view except = {}) const {
    std::vector<std::pair<index::Distance, std::size_t>> found;
    for (std::size_t i = 0; i < live_.size(); ++i) {
      const index::Distance distance = plain_hamming_distance(value, live_[i].value);
      if ((options.nearest || distance.numerator <= 1) && live_[i].id != except)
        found.emplace_back(distance, i);
    }
    std::ranges::sort(found);
    found.resize(std::min<std::uint64_t>(found.size(), options.nearest.value_or(kAll)));
    Transcript lines{std::to_string(found.size())};
    found.resize(std::min<std::uint64_t>(found.size(), options.limit));
    for (const auto& [distance, i] : found) lines.push_back(pair_text(live_[i].id, "", distance));
    return lines;
  }

  void check_search(const PlainRow& row, const SearchOptions& options) {
    Transcript found;
    collection().snapshot().search_id(
        row.id, options, [&](auto, const index::Answer& answer, auto) { found = transcript_of(answer); });
    EXPECT_TRUE(same(found, expected(row.value, options, row.id))) << "with the limit " << options.limit;
  }

  // Stores the rows, which may replace records, and checks what they report.
  void check_store(const std::vector<PlainRow>& rows, std::uint64_t limit) {
    std::size_t next = 0;
    const OutcomeSink check = [&](const Outcome& outcome) {
      const PlainRow& row = rows[next++];
      EXPECT_TRUE(same(transcript_of(outcome.answer), expected(row.value, {.limit = limit}, row.id)));
      std::erase_if(live_, [&](const PlainRow& each) { return each.id == row.id; });
      live_.push_back(row);
    };
    collection().store(row_set_of(rows), {.report = Report::all, .limit = limit}, check, {});
    EXPECT_EQ(next, rows.size());
  }

  // The audit finds the groups for itself, and the one-shot join does too.
  void check() {
    const Snapshot snapshot = collection().snapshot();
    EXPECT_THAT(audit(snapshot.version()), testing::IsEmpty());
    Transcript stored;
    Transcript joined;
    snapshot.groups(write_groups(stored));
    const formats::RowSet rows = row_set_of(live_);
    std::string name;
    std::optional<std::string> group_of_last;
    const index::GroupSink write = write_groups(joined);
    index::OneShot{snapshot.settings()}.groups(rows, [&](auto id, auto position, auto size) {
      if (position == 0) name = id;
      if (id == live_.back().id) group_of_last = name;
      write(id, position, size);
    });
    EXPECT_TRUE(same(stored, joined));
    if (live_.empty()) return;
    snapshot.get(live_.back().id, [&](const index::Record&, auto group) { EXPECT_EQ(group, group_of_last); });
  }

  std::uint64_t packed_entries() {
    collection().core().flusher.flush();
    const Snapshot snapshot = collection().snapshot();
    const index::Table& table = snapshot.version().secondaries[kPackedMembers];
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < table.ranges().size(); ++i)
      count += table.read_primary(table.ranges()[i]).run().count;
    return count;
  }

  // Lays a collection of one value out as earlier formats did.
  void make_all_loose() {
    CollectionState& state = collection().core().state;
    state.as_sole_writer([&] {
      const auto version = state.current();
      const GroupLabel label = find_labels(version->secondaries, kBulk, std::array{Seq()})[0];
      CommitDraft draft(*version);
      for (const auto& [kind, name] :
           {std::pair<SecondaryIndex, ListName>{kValueMembers, 0}, {kGroupMembers, label}}) {
        draft.secondaries[kind].erase(scatter(name), kPackedMark);
        for (Seq seq; seq < version->counters.next_seq; ++seq) {
          const std::uint64_t block = SeqBlock::of(seq).number;
          draft.secondaries[kind].put(scatter(name), seq);
          draft.secondaries[kPackedMembers].erase(PackedKey{kind, name, seq / kWindowSeqs}.encode(), block);
          draft.secondaries[kPackedMembers].erase(PackedKey{kind, name, kDirectory}.encode(),
                                                  seq / kWindowSeqs);
          if (kind == kValueMembers) continue;
          draft.secondaries[kGroupOf].put(scatter(seq), &name, seq);
          draft.secondaries[kPackedMembers].erase(key_of_labels(block), name);
        }
      }
      state.apply(ApplyCommit{std::move(draft).finish()});
    });
  }

  Dice dice_{11};
  std::string name_ = "c";
  std::vector<PlainRow> live_;
  std::size_t next_id_ = 0;
  TempFolder folder_;
  std::optional<Database> database_;
  std::list<MemoryLease> hogs_;
};

TEST_P(Crowd, ListsCrossTheLengthFromWhichTheyArePacked) {
  for (int step = 0; step < 60 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    const std::uint64_t level = dice_.below(7);
    if (dice_.one_in(4)) {
      remove_level(level);
    } else if (dice_.one_in(4)) {
      remove_if([&, spared = dice_.pick<std::size_t>({2, 200})](auto&) { return !dice_.one_in(spared); });
    } else {
      store(dice_.pick<std::size_t>({1, 60, 255, 600}), [&] { return code_at(level + dice_.below(2)); });
    }
    if (live_.size() > 9) {
      std::vector<PlainRow> rows{dice_.pick(live_), live_.front(), {fmt::format("new{}", step)}};
      if (rows[0].id == rows[1].id) rows.erase(rows.begin());
      for (PlainRow& row : rows) row.value = code_at(row.value == code_at(level) ? level + 1 : level);
      check_store(rows, dice_.pick<std::uint64_t>({0, 1, 10, 300}));
      check_search(dice_.pick(live_), {.limit = dice_.pick<std::uint64_t>({1, 130, kAll})});
    }
    if (step % 20 == 19) open();
    check();
  }
}

TEST_P(Crowd, LargeGroupsSplitAndMerge) {
  store(70'000, [&] { return code_at(dice_.pick<std::uint64_t>({0, 0, 2, 3})); });
  for (const std::uint64_t bridge : {1, 4}) {
    store_at(1, bridge);
    store_at(2, bridge + 1);
    check();
    remove_level(bridge);
    check();
  }
  EXPECT_LT(packed_entries(), live_.size() / 4);
  remove_level(2);
  store_at(1, 4);
  remove_level(4);  // nearly all records have the one value on this side
  check();
  remove_if([](auto&) { return true; });
  check();
  EXPECT_EQ(packed_entries(), 0U);
}

TEST_P(Crowd, CopiesDoNotCountInThePlan) {
  const std::uint64_t planned_for = collection().snapshot().version().definition->planned_for;
  store_at(3 * planned_for, 5);
  EXPECT_EQ(collection().snapshot().version().definition->planned_for, planned_for);
}

TEST_P(Crowd, LongAnswersComeInPages) {
  store(75'000, [&] { return code_at(dice_.pick<std::uint64_t>({1, 1, 1, 2, 5})); });
  remove_if([&](auto&) { return dice_.one_in(50); });
  store_at(1, 1);
  use_up_memory();
  for (const std::uint64_t limit : {std::uint64_t{3}, std::uint64_t{9000}, kAll}) {
    check_search(live_.back(), {.limit = limit});
    check_search(live_.back(), {.limit = limit, .nearest = 70'000});
  }
  check_store({{live_.front().id, code_at(0)}}, kAll);
  check_store({{"a", code_at(1)}, {"b", code_at(2)}}, 50'000);
}

TEST_P(Crowd, ARecordWithVeryManyPartnersIsPairedInPages) {
  store(35'000, [&] { return code_of(dice_.word()); });
  store_at(3000, 7);
  database_->create("one", {.threshold = {1}});
  database_->find("one")->store(row_set_of({{"x", code_at(7)}, {"y", code_at(8)}}), {.report = Report::none},
                                {}, {});
  use_up_memory();
  for (const index::Distance threshold : {index::Distance{1}, index::Distance{64}}) {
    Transcript found;
    Transcript wanted;
    database_->find("one")->snapshot().pairs_with(collection().snapshot(), threshold, write_pairs(found), {});
    for (const auto& [id, level] : {std::pair{"x", 7}, {"y", 8}}) {
      for (const PlainRow& row : live_) {
        const index::Distance distance = plain_hamming_distance(code_at(level), row.value);
        if (distance <= threshold) write_pairs(wanted)(id, row.id, distance);
      }
    }
    EXPECT_TRUE(same(found, wanted));
  }
}

TEST_P(Crowd, TheFeedResumesAmongTheCopiesOfAValue) {
  store(40'000, [&] { return code_at(dice_.below(2)); });
  const std::string start = collection().snapshot().changes("", 0, {}, {}).cursor;
  // The cursor's second field is the seq of the newer record.
  std::string cursor = fmt::format("{}-{:x}-0-0", start.substr(0, start.find('-')), live_.size() - 1);
  Transcript found;
  Transcript wanted;
  for (bool more = true; more;) {
    const FeedPage page = collection().snapshot().changes(cursor, 7001, {write_pairs(found)}, {});
    std::tie(cursor, more) = std::pair(page.cursor, page.more);
  }
  for (const PlainRow& row : std::span(live_).first(live_.size() - 1))
    write_pairs(wanted)(row.id, live_.back().id, plain_hamming_distance(row.value, live_.back().value));
  EXPECT_TRUE(same(found, wanted));
}

TEST_P(Crowd, ListsOfEarlierFormatsArePackedAsTheyChange) {
  store_at(40'000, 3);
  make_all_loose();
  ASSERT_EQ(packed_entries(), 0U);
  for (int step = 0; step < 4; ++step) {
    check_search(live_[5], {.limit = kAll});
    check();
    step % 2 == 0 ? remove_if([&](auto&) { return dice_.one_in(100); }) : store_at(1, 3);
  }
  check();
  const Snapshot snapshot = collection().snapshot();
  MemberLists::of_values(snapshot.version(), kBulk).find_loose(std::array<ListName, 1>{0}, [](auto, Seq seq) {
    FAIL() << seq << " is still loose";
  });
}

// Small deletes search outward, and large ones join the rest anew.
TEST_P(Crowd, AGiantGroupFallsApart) {
  database_->create("words", {.metric = &index::kLevenshtein, .threshold = {1}});
  const auto word = [&] {
    std::string letters(4, 'a');
    for (char& letter : letters) letter = static_cast<char>('a' + dice_.below(12));
    return letters;
  };
  for (const bool is_text : {false, true}) {
    name_ = is_text ? "words" : "c";
    live_.clear();
    store(is_text ? 1800 : 4000, [&] { return is_text ? word() : code_of(dice_.below(1 << 14)); });
    for (const std::size_t rarity : {1000, 100, 20, 5, 100, 3, 2}) {
      remove_if([&](auto&) { return dice_.one_in(rarity); });
      check();
    }
  }
}

TEST_P(Crowd, AWriteThatDoesNotFitIsRefusedWhole) {
  Strings ends;
  for (int i = 0; i < 40'000; ++i) {
    ends.push_back(std::to_string(i));
    ends.push_back(i < 20'000 ? "hub" : "newest hub");
  }
  collection().link(ends);
  Strings hub;
  hub.push_back("hub");
  use_up_memory();
  EXPECT_THAT([&] { collection().remove(hub); },
              testing::Throws<Error>(testing::Property(&Error::code, ErrorCode::overloaded)));
  std::set<std::pair<std::string, std::string>> links;
  collection().snapshot().links(
      [&](auto older, auto newer) { EXPECT_TRUE(links.emplace(older, newer).second); }, {});
  EXPECT_EQ(links.size(), 40'000U);

  hogs_.clear();
  EXPECT_EQ(collection().remove(hub), 1U);
  EXPECT_THAT(audit(collection().snapshot().version()), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Memory, Crowd, testing::Values(1 << 30, 64 << 10));

}  // namespace
}  // namespace nearjoin::storage
