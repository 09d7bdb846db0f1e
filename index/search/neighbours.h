#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <vector>

#include "index/search/index.h"

// All the hits of a batch of queries, held at once. Dense data can have too many, so batches adapt.
namespace nearjoin {

// Thrown to give up a batch; PacedBatches then tries a smaller one.
struct TooManyHits {};

inline const auto nearer_then_older = [](const Hit& a, const Hit& b) {
  const std::weak_ordering order = a.distance <=> b.distance;
  return std::is_eq(order) ? a.ref < b.ref : std::is_lt(order);
};

// Hits in order of query.
class HitLists {
 public:
  HitLists() = default;
  HitLists(std::size_t queries, std::span<const std::vector<Hit>> parts);

  std::span<Hit> of(std::size_t query) {
    return {hits_.data() + starts_[query], starts_[query + 1] - starts_[query]};
  }
  std::span<Hit> all() { return hits_; }

 private:
  std::vector<Hit> hits_;
  std::vector<std::size_t> starts_;
};

// Gathers hits from any thread, and throws TooManyHits once they pass `most`.
class HitPool {
 public:
  explicit HitPool(std::size_t most) : most_(most) {}

  // For a search whose query 0 is the pool's `first_query`.
  HitSink sink(std::size_t first_query);
  // Searches on all threads.
  void add_search(const Index& index, const LookupSpec& spec, Reading reading);
  // Adds each pair of the values from both sides, with `first_ref` plus a value's position as its ref.
  void add_self_join(const Settings& settings, ValueSpan values, Ref first_ref);

  std::size_t size() const { return size_; }
  const std::vector<std::vector<Hit>>& parts() const { return parts_; }
  HitLists lists(std::size_t queries) const { return {queries, parts_}; }

 private:
  void count(std::size_t hits);

  std::size_t most_;
  std::atomic<std::size_t> size_ = 0;
  std::mutex mutex_;
  std::vector<std::vector<Hit>> parts_;
};

// Cuts work into batches that are as large as its hits allow, and remembers their size between calls.
class PacedBatches {
 public:
  struct Done {
    std::size_t items;  // at least one
    std::size_t hits;
  };
  // May throw TooManyHits, before it has any effect, if it would hold more than `most_hits`.
  using Step = std::function<Done(std::size_t begin, std::size_t end, std::size_t most_hits)>;

  PacedBatches(std::size_t first_size, std::size_t most_hits) : size_(first_size), most_hits_(most_hits) {}

  // Runs a step at `begin` and returns where the next one starts. A single item may have any number of hits.
  std::size_t advance(std::size_t begin, std::size_t end, const Step& step);
  void run(std::size_t count, const Step& step) {
    for (std::size_t at = 0; at < count;) at = advance(at, count, step);
  }
  std::size_t size() const { return size_; }
  // Sets the next size from how a batch went.
  void adapt(std::size_t size, Done done, std::chrono::duration<double> took);
  void set_most_hits(std::size_t most_hits) { most_hits_ = most_hits; }

 private:
  std::size_t size_;
  std::size_t most_hits_;
  double item_seconds_before_growing_ = 0;
};

// Calls body(begin, end) on even slices of 0 to `count`, as many for each thread as they are worth, up to
// `most_for_a_thread`. More than one evens out the threads' work, but shares fewer reads of the disk.
void for_each_slice(std::size_t count, const std::function<void(std::size_t, std::size_t)>& body,
                    unsigned most_for_a_thread = 1);

}  // namespace nearjoin
