#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace nearjoin::server {

// Gives every task a thread at once, so that none waits behind a slow one. Threads that stay idle end.
class WorkerPool {
 public:
  explicit WorkerPool(std::size_t max_threads) : max_threads_(max_threads) {}
  // Waits for the tasks.
  ~WorkerPool();

  // Throws overloaded if all the threads allowed are busy. The task must not throw.
  void run(std::function<void()> task);

 private:
  using Threads = std::list<std::jthread>;

  void add_thread();
  void work(Threads::iterator self);

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::size_t unfinished_ = 0;
  bool stopping_ = false;
  Threads threads_;
  Threads ended_;  // A thread cannot join itself, so the next one to end joins it.
};

}  // namespace nearjoin::server
