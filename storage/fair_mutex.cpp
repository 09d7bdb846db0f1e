#include "storage/fair_mutex.h"

namespace nearjoin::storage {

void FairMutex::lock() {
  std::unique_lock lock(mutex_);
  const std::uint64_t ticket = next_ticket_++;
  turn_.wait(lock, [&] { return serving_ == ticket; });
}

void FairMutex::unlock() {
  const std::scoped_lock lock(mutex_);
  ++serving_;
  turn_.notify_all();
}

}  // namespace nearjoin::storage
