#pragma once

#include <atomic>
#include <chrono>

namespace nearjoin {

// Decides when a running request is no longer worth finishing. Thread-safe.
//
// A client that has closed its connection looks just like one that has only finished sending, until
// something is written to it. So either counts as gone only after a second in which it was sent nothing.
// A request's first second is never interrupted, which also lets short ones finish at shutdown.
class ClientWatch {
 public:
  ClientWatch(int socket, const std::atomic<bool>& stopping) : socket_(socket), stopping_(stopping) {}

  void start();
  void note_write() { last_write_ = Clock::now(); }

  // Throws if the work should stop. Cheap enough to call often.
  void check();

 private:
  using Clock = std::chrono::steady_clock;

  int socket_;
  const std::atomic<bool>& stopping_;
  std::atomic<Clock::time_point> next_check_;
  std::atomic<Clock::time_point> last_write_;
};

}  // namespace nearjoin
