// Writers, readers and a fast rebalancer at once, on a budget too small for the data.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <future>
#include <random>

#include "base/parallel.h"
#include "storage/database.h"
#include "tests/support/row_set.h"
#include "tests/support/temp_folder.h"

namespace nearjoin::storage {
namespace {

constexpr std::size_t kRecords = 30'000;
constexpr std::size_t kHotRecords = 3;
constexpr int kRadius = 3;
constexpr int kWriters = 2;
constexpr int kReaders = 2;

// The test ends when all three are reached.
constexpr int kWrites = 100;
constexpr int kSnapshots = 30;
constexpr std::uint64_t kReplicaChanges = 20;
constexpr std::chrono::seconds kPatience{120};  // only a rebalancer that does nothing should reach it

using Found = std::vector<std::pair<int, std::string>>;  // distances and ids, nearest first, then oldest

std::string code_of(std::uint64_t word) { return {reinterpret_cast<const char*>(&word), sizeof word}; }

Found search(const Snapshot& snapshot, std::uint64_t word) {
  Values queries;
  queries.push_back(code_of(word));
  Found found;
  const AnswerSink keep = [&](std::size_t, const index::Answer& answer, const index::SearchStats&) {
    for (const index::Match& match : answer.matches())
      found.emplace_back(match.distance.numerator, match.record.id);
  };
  snapshot.search(queries, {.limit = kRecords}, keep, {});
  return found;
}

bool holds(const Snapshot& snapshot, const std::string& id, std::uint64_t word) {
  return std::ranges::count(search(snapshot, word), Found::value_type(0, id)) == 1;
}

class BruteForce {
 public:
  explicit BruteForce(const Snapshot& snapshot) {
    snapshot.records([&](const index::Record& record) {
      ids_.push_back(record.id);
      std::memcpy(&words_.emplace_back(), record.value.data(), sizeof(std::uint64_t));
    });
    EXPECT_EQ(words_.size(), snapshot.record_count());
  }

  Found search(std::uint64_t word) const {
    Found found;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const int distance = std::popcount(words_[i] ^ word);
      if (distance <= kRadius) found.emplace_back(distance, ids_[i]);
    }
    std::ranges::stable_sort(found, {}, &Found::value_type::first);
    return found;
  }

 private:
  Strings ids_;
  std::vector<std::uint64_t> words_;
};

class Concurrency : public testing::Test {
 protected:
  Concurrency() {
    set_thread_count(1);  // ThreadSanitizer cannot see how TBB hands work over
    database_.create("c", {.threshold = {kRadius}});
    collection_ = database_.find("c");
    std::mt19937_64 random(kRecords);
    std::vector<PlainRow> rows;
    for (std::size_t i = 0; i < kRecords; ++i)
      rows.push_back({std::to_string(i), code_of(first_words_.emplace_back(random())), ""});
    store(std::move(rows));
  }
  ~Concurrency() override { set_thread_count(0); }

  void store(std::vector<PlainRow> rows) {
    collection_->store(row_set_of(std::move(rows)), {.report = Report::none}, {}, {});
  }

  // Writers and readers share the hot spot, so that writes land in replicas that are being built.
  std::uint64_t hot_word(std::mt19937_64& random) const {
    const std::size_t spot = static_cast<std::size_t>(snapshots_ / kReaders) * 7919;
    const std::uint64_t word = first_words_[(spot + random() % kHotRecords) % kRecords];
    return word ^ (std::uint64_t{1} << random() % 64);
  }

  // Each writer has ids of its own, old and new, and so knows what they must hold.
  void write(int writer) {
    std::mt19937_64 random(writer);
    std::vector<std::optional<std::uint64_t>> words(first_words_.begin(), first_words_.end());
    words.resize(2 * kRecords);
    while (!is_over()) {
      const std::size_t slot = random() % 100 * (words.size() / 100) + writer;
      const std::string id = std::to_string(slot);
      const std::optional<std::uint64_t> old = words[slot];
      if (random() % 4 == 0) {
        Strings ids;
        ids.push_back(id);
        ASSERT_EQ(collection_->remove(ids), old ? 1 : 0);
        words[slot].reset();
      } else {
        const std::uint64_t word = hot_word(random);
        std::vector<PlainRow> rows{{id, code_of(word), ""}};
        for (int filler = 0; filler < 50; ++filler)  // enough to keep the deltas flushing
          rows.push_back({"filler" + std::to_string(random() % 3000), code_of(random()), ""});
        store(std::move(rows));
        words[slot] = word;
        ASSERT_TRUE(holds(collection_->snapshot(), id, word)) << id;
      }
      if (old && old != words[slot]) {
        ASSERT_FALSE(holds(collection_->snapshot(), id, *old)) << id;
      }
      ++writes_;
    }
  }

  void read(int reader) {
    std::mt19937_64 random(kWriters + reader);
    while (!is_over()) {
      const Snapshot snapshot = collection_->snapshot();
      const BruteForce brute_force(snapshot);
      for (int query = 0; query < 100; ++query) {
        const std::uint64_t word = query % 10 == 0 ? first_words_[random() % kRecords] : hot_word(random);
        ASSERT_EQ(search(snapshot, word), brute_force.search(word));
      }
      ++snapshots_;
    }
  }

  bool replicas_came_and_went() const {
    const Statistics now = database_.statistics();
    return now.replicas_made >= at_start_.replicas_made + kReplicaChanges &&
           now.replicas_dropped >= at_start_.replicas_dropped + kReplicaChanges;
  }

  bool is_over() const {
    return HasFailure() || std::chrono::steady_clock::now() > deadline_ ||
           (writes_ >= kWrites && snapshots_ >= kSnapshots && replicas_came_and_went());
  }

  TempFolder folder_;
  Database database_{
      {.folder = folder_.path(), .memory = 1 << 20, .rebalancing = {.every = std::chrono::milliseconds(1)}}};
  std::shared_ptr<Collection> collection_;
  std::vector<std::uint64_t> first_words_;
  Statistics at_start_;
  std::chrono::steady_clock::time_point deadline_;
  std::atomic<int> writes_ = 0;
  std::atomic<int> snapshots_ = 0;
};

TEST_F(Concurrency, AnswersStayExactWhileReplicasComeAndGo) {
  at_start_ = database_.statistics();
  deadline_ = std::chrono::steady_clock::now() + kPatience;
  std::vector<std::future<void>> threads;
  threads.reserve(kWriters + kReaders);
  for (int i = 0; i < kWriters; ++i)
    threads.push_back(std::async(std::launch::async, [this, i] { write(i); }));
  for (int i = 0; i < kReaders; ++i)
    threads.push_back(std::async(std::launch::async, [this, i] { read(i); }));
  for (std::future<void>& thread : threads) thread.get();

  const Statistics at_end = database_.statistics();
  EXPECT_TRUE(replicas_came_and_went())
      << at_end.replicas_made << " made, " << at_end.replicas_dropped << " dropped";
  EXPECT_GT(at_end.memory_probes, at_start_.memory_probes);
  EXPECT_GT(at_end.disk_probes, at_start_.disk_probes);
}

}  // namespace
}  // namespace nearjoin::storage
