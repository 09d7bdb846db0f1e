#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "base/memory_lease.h"

namespace nearjoin::server {

// The memory for one kind of use, and the queue of those who wait for it. A lane has some bytes of its own,
// and leases more from the working memory while that has them. Thread-safe.
class MemoryLane {
 public:
  MemoryLane(std::uint64_t own_bytes, MemoryPool& pool, std::uint64_t most_leased)
      : own_bytes_(own_bytes), pool_(pool), most_leased_(most_leased) {}

  // A part of the lane, empty at first. One thread at a time may use it.
  class Share {
   public:
    explicit Share(MemoryLane& lane) : lane_(lane) {}
    ~Share() { resize(0); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    // Leaves the queue and never waits. Returns false, with the size as before, if there is no room to grow.
    bool resize(std::uint64_t bytes);

    // Gives up what it holds, and asks for so many bytes. Returns true if it has them at once. Otherwise
    // `granted` is called in its turn, on any thread, and must neither wait nor use the lane. An empty lane
    // grants any size.
    bool ask(std::uint64_t bytes, std::function<void()> granted, bool goes_first = false);
    // Those who wait call this now and then, since the working memory does not say when it has room again.
    bool is_granted();

   private:
    friend class MemoryLane;

    MemoryLane& lane_;
    std::uint64_t bytes_ = 0;
    std::uint64_t wanted_ = 0;  // while it is in the queue
    std::function<void()> granted_;
    bool is_empty_ = true;  // for certain, so that the lane need not be locked to see it
  };

 private:
  // These need the lock.
  bool take(std::uint64_t bytes, bool in_any_case);
  void serve_queue();

  const std::uint64_t own_bytes_;
  MemoryPool& pool_;
  const std::uint64_t most_leased_;
  std::mutex mutex_;
  std::uint64_t used_ = 0;
  std::list<MemoryLease> leases_;
  std::uint64_t leased_ = 0;
  std::list<Share*> queue_;
};

}  // namespace nearjoin::server
