#include "base/fair_mutex.h"

namespace nearjoin::inline base {

void FairMutex::lock() {
  std::unique_lock lock(mutex_);
  const std::uint64_t ticket = next_ticket_++;
  turn_.wait(lock, [&] { return serving_ == ticket; });
  holder_ = std::this_thread::get_id();
}

bool FairMutex::is_held_by_this_thread() {
  const std::scoped_lock lock(mutex_);
  return holder_ == std::this_thread::get_id();
}

void FairMutex::unlock() {
  const std::scoped_lock lock(mutex_);
  holder_ = {};
  ++serving_;
  turn_.notify_all();
}

}  // namespace nearjoin::inline base
