#include "server/http/worker_pool.h"

#include <chrono>
#include <system_error>

#include "base/error.h"

namespace nearjoin::server {
namespace {

constexpr std::chrono::seconds kIdleLife{1};  // nothing counts the memory of an idle thread

[[noreturn]] void throw_overloaded() {
  throw Error(ErrorCode::overloaded,
              "the server is busy with as many requests as --max-requests allows; try again shortly");
}

}  // namespace

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  threads_.clear();
}

void WorkerPool::run(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    if (unfinished_ == threads_.size()) add_thread();
    tasks_.push_back(std::move(task));
    ++unfinished_;
  }
  wake_.notify_one();
}

void WorkerPool::add_thread() {
  if (threads_.size() == max_threads_) throw_overloaded();
  const auto slot = threads_.emplace(threads_.end());
  try {
    *slot = std::jthread([this, slot] { work(slot); });
  } catch (const std::system_error&) {
    threads_.erase(slot);
    throw_overloaded();
  }
}

void WorkerPool::work(Threads::iterator self) {
  Threads ended_earlier;  // These are joined on return, after the lock is released.
  std::unique_lock lock(mutex_);
  while (wake_.wait_for(lock, kIdleLife, [this] { return stopping_ || !tasks_.empty(); })) {
    if (tasks_.empty()) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
    --unfinished_;
  }
  ended_earlier.swap(ended_);
  ended_.splice(ended_.end(), threads_, self);
}

}  // namespace nearjoin::server
