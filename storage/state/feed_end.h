#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "storage/records/record_page.h"

namespace nearjoin::storage {

// Where a collection's feed ends. Followers wait on this, so the collection may close meanwhile. Thread-safe.
class FeedEnd {
 public:
  // Returns true once the feed has moved past `seen` or the collection is dropped, and false at the time-out.
  bool wait_past(std::uint64_t seen, std::chrono::milliseconds timeout) const {
    std::unique_lock lock(mutex_);
    return moved_.wait_for(lock, timeout, [&] { return end_ > seen; });
  }

  void move_to(Seq end) {
    const std::scoped_lock lock(mutex_);
    end_ = end;
    moved_.notify_all();
  }
  void drop() { move_to(Seq(~std::uint64_t{0})); }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable moved_;
  std::uint64_t end_ = 0;
};

}  // namespace nearjoin::storage
