#pragma once

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <queue>
#include <vector>

#include "base/cancellation.h"
#include "base/temporary_file.h"

namespace nearjoin::inline base {

// Sorts plain items by their `<` in about `memory` bytes. What does not fit waits in a temporary file, in
// sorted runs.
template <typename Item>
class ExternalSorter {
 public:
  explicit ExternalSorter(std::uint64_t memory)
      : run_size_(std::clamp<std::uint64_t>(memory / sizeof(Item), 1, kLongestRun)) {}

  void add(const Item& item) {
    if (items_.size() == run_size_) write_run();
    items_.reserve(run_size_);
    items_.push_back(item);
  }

  // Visits the items in order, and leaves the sorter empty.
  template <typename Visit>
  void drain(Visit visit) {
    if (file_.size() == 0) {
      boost::sort::pdqsort(items_.begin(), items_.end());
      for (const Item& item : items_) {
        stop_if_cancelled();
        visit(item);
      }
    } else {
      write_run();
      items_.shrink_to_fit();
      merge(visit);
    }
    items_ = std::vector<Item>();
    file_.clear();
  }

 private:
  static constexpr std::uint64_t kLongestRun = 1 << 20;  // since nothing can stop its sorting

  struct Run {
    std::uint64_t next;  // in the file, in items
    std::uint64_t end;
    std::vector<Item> buffer;
    std::size_t taken = 0;  // from the buffer
  };

  void write_run() {
    boost::sort::pdqsort(items_.begin(), items_.end());
    file_.append({reinterpret_cast<const char*>(items_.data()), items_.size() * sizeof(Item)});
    items_.clear();
  }

  template <typename Visit>
  void merge(Visit& visit) {
    const std::uint64_t count = file_.size() / sizeof(Item);
    std::vector<Run> runs;
    for (std::uint64_t at = 0; at < count; at += run_size_)
      runs.push_back({at, std::min(at + run_size_, count)});

    using Head = std::pair<Item, Run*>;
    const auto is_later = [](const Head& a, const Head& b) { return b.first < a.first; };
    std::priority_queue<Head, std::vector<Head>, decltype(is_later)> heads;
    const auto advance = [&](Run& run) {
      if (run.taken == run.buffer.size()) {
        if (run.next == run.end) return;
        run.buffer.resize(std::min(run_size_ / runs.size() + 1, run.end - run.next));
        file_.read_at(run.next * sizeof(Item),
                      {reinterpret_cast<char*>(run.buffer.data()), run.buffer.size() * sizeof(Item)});
        run.next += run.buffer.size();
        run.taken = 0;
      }
      heads.emplace(run.buffer[run.taken++], &run);
    };
    for (Run& run : runs) advance(run);
    while (!heads.empty()) {
      stop_if_cancelled();
      const auto [item, run] = heads.top();
      heads.pop();
      visit(item);
      advance(*run);
    }
  }

  std::uint64_t run_size_;
  std::vector<Item> items_;
  TemporaryFile file_;
};

}  // namespace nearjoin::inline base
