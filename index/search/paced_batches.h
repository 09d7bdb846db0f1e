#pragma once

#include <chrono>
#include <cstddef>
#include <functional>

namespace nearjoin::index {

// Thrown to give up a batch; PacedBatches then tries a smaller one.
struct TooManyHits {};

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

}  // namespace nearjoin::index
