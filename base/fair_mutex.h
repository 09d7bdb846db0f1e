#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

namespace nearjoin::inline base {

// Serves its waiters in order, so that a run of commits cannot starve upkeep, nor upkeep them.
class FairMutex {
 public:
  void lock();
  void unlock();
  bool is_held_by_this_thread();

 private:
  std::mutex mutex_;
  std::condition_variable turn_;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t serving_ = 0;
  std::thread::id holder_;
};

}  // namespace nearjoin::inline base
