#pragma once

#include <atomic>
#include <chrono>
#include <functional>

namespace nearjoin::server {

// Decides when a running request is no longer worth finishing. Thread-safe once started.
//
// Only a reset shows that the client has gone. A client that has closed its connection looks just like one
// that has only finished sending. So the watch probes it with a few bytes, to which a closed one sends a
// reset. A request's first second is never interrupted, which also lets short ones finish at shutdown.
class ClientWatch {
 public:
  ClientWatch(int socket, const std::atomic<bool>& stopping) : socket_(socket), stopping_(stopping) {}

  // The probe must write something to the client. It is called at most once, from check(), when the client
  // has finished sending. Without one, the work outlasts a client that closes.
  void start(std::function<void()> probe);

  // Throws if the work should stop. Cheap enough to call often.
  void check();

 private:
  using Clock = std::chrono::steady_clock;

  int socket_;
  const std::atomic<bool>& stopping_;
  std::function<void()> probe_;
  std::atomic<bool> probed_{false};
  std::atomic<Clock::time_point> next_check_;
};

}  // namespace nearjoin::server
