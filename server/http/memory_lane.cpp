#include "server/http/memory_lane.h"

#include <utility>

namespace nearjoin::server {
namespace {

constexpr std::uint64_t kLeaseBytes = std::uint64_t{1} << 20;

}  // namespace

bool MemoryLane::take(std::uint64_t bytes, bool in_any_case) {
  const auto fits = [&] { return used_ + bytes <= own_bytes_ + leased_; };
  while (!fits() && leased_ + kLeaseBytes <= most_leased_) {
    if (leases_.emplace_back(pool_, kLeaseBytes).bytes() < kLeaseBytes) {
      leases_.pop_back();
      break;
    }
    leased_ += kLeaseBytes;
  }
  if (!fits() && !in_any_case) return false;
  used_ += bytes;
  return true;
}

// It also gives back the leases that are not in use.
void MemoryLane::serve_queue() {
  while (!queue_.empty() && take(queue_.front()->wanted_, used_ == 0)) {
    Share& served = *queue_.front();
    queue_.pop_front();
    served.bytes_ = std::exchange(served.wanted_, 0);
    if (served.granted_) std::exchange(served.granted_, nullptr)();
  }
  for (; leased_ > 0 && used_ + kLeaseBytes <= own_bytes_ + leased_; leased_ -= kLeaseBytes)
    leases_.pop_back();
}

bool MemoryLane::Share::resize(std::uint64_t bytes) {
  if (is_empty_ && bytes == 0) return true;
  const std::scoped_lock lock(lane_.mutex_);
  if (std::exchange(wanted_, 0) > 0) lane_.queue_.remove(this);
  granted_ = nullptr;
  const bool has_room = bytes <= bytes_ || lane_.take(bytes - bytes_, /*in_any_case=*/false);
  if (bytes < bytes_) lane_.used_ -= bytes_ - bytes;
  if (has_room) bytes_ = bytes;
  is_empty_ = bytes_ == 0;
  lane_.serve_queue();
  return has_room;
}

bool MemoryLane::Share::ask(std::uint64_t bytes, std::function<void()> granted, bool goes_first) {
  const std::scoped_lock lock(lane_.mutex_);
  if (wanted_ > 0) lane_.queue_.remove(this);
  granted_ = nullptr;
  lane_.used_ -= std::exchange(bytes_, 0);
  goes_first ? lane_.queue_.push_front(this) : lane_.queue_.push_back(this);
  is_empty_ = false;
  wanted_ = bytes;
  lane_.serve_queue();
  if (wanted_ == 0) return true;
  granted_ = std::move(granted);
  return false;
}

bool MemoryLane::Share::is_granted() {
  const std::scoped_lock lock(lane_.mutex_);
  if (wanted_ > 0 && lane_.queue_.front() == this) lane_.serve_queue();
  return wanted_ == 0;
}

}  // namespace nearjoin::server
