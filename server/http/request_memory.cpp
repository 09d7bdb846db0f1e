#include "server/http/request_memory.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <memory>

#include "base/cancellation.h"

namespace nearjoin::server {
namespace {

constexpr std::uint64_t kKiB = 1 << 10;
constexpr std::uint64_t kMiB = 1 << 20;

constexpr std::uint64_t kBytesOfAThread = 96 * kKiB;  // its stack, and the allocator's cache
constexpr std::uint64_t kLeastOfARequest = 256 * kKiB;
// The smallest batches take this much without a lease, and it leaves room for the buffers of a stream.
constexpr std::uint64_t kMostOfARequest = 4 * kMiB + 512 * kKiB;
constexpr std::uint64_t kBytesForABodyByte = 128;

constexpr std::uint64_t kLargestLookupBody = 2 * kKiB;
constexpr std::uint64_t kLargestSmallBody = 256 * kKiB;

constexpr std::chrono::milliseconds kRetry{50};

}  // namespace

// What the lanes have of their own is a quarter of the 128 MiB that the process may use beyond its budget.
MemoryLanes::MemoryLanes(MemoryPool& working_memory, std::uint64_t budget)
    : connections(10 * kMiB, working_memory, working_memory.limit / 2),
      buffers(4 * kMiB, working_memory, working_memory.limit / 16),
      lookups(3 * kMiB, working_memory, working_memory.limit / 4),
      small_writes(4 * kMiB, working_memory, working_memory.limit / 4),
      queries(kMostOfARequest, working_memory, working_memory.limit / 4),
      bulk(kMostOfARequest, working_memory, working_memory.limit / 2),
      long_rows(2 * kMiB, working_memory, working_memory.limit),
      largest_claim(budget + 64 * kMiB) {}

bool RequestMemory::ask(Work work, std::uint64_t body_bytes, std::function<void()> granted) {
  if (work == Work::lookup && body_bytes > kLargestLookupBody) work = Work::query;
  if (body_bytes > kLargestSmallBody) work = Work::bulk;
  const bool goes_by_body = work == Work::lookup || work == Work::write;
  bytes_ = goes_by_body ? std::min(kLeastOfARequest + kBytesForABodyByte * body_bytes, kMostOfARequest)
                        : kMostOfARequest;
  share_.emplace(work == Work::lookup  ? lanes_.lookups
                 : work == Work::write ? lanes_.small_writes
                 : work == Work::query ? lanes_.queries
                                       : lanes_.bulk);
  return share_->ask(bytes_, std::move(granted));
}

Error RequestMemory::waited_in_vain() {
  return {ErrorCode::overloaded,
          "other requests have held the memory that this one needs for longer than --timeout; try again "
          "shortly, or raise --memory"};
}

void RequestMemory::claim(std::uint64_t bytes) {
  if (bytes <= std::max(claimed_, bytes_ / 2)) return;
  if (bytes > lanes_.largest_claim) {
    throw Error(
        ErrorCode::overloaded,
        fmt::format("a row is so long that it needs about {} MiB of memory; cut it into several rows, "
                    "or raise --memory",
                    bytes / kMiB));
  }
  claimed_ = bytes + bytes / 8;
  // Whoever waits holds nothing in this lane, so no two can wait for each other. Small claims pass the queue.
  if (claimed_ > kMostOfARequest || !long_rows_.resize(claimed_)) wait_for(long_rows_, claimed_);
}

void RequestMemory::begin_waiting() {
  if (!waiting_.resize(kBytesOfAThread)) {
    throw Error(ErrorCode::overloaded,
                "as many requests are waiting for changes as --memory has room for; try again shortly, or "
                "without '⟦wait⟧'");
  }
  share_->resize(0);
}

void RequestMemory::end_waiting() { wait_for(*share_, bytes_); }

void RequestMemory::release() {
  share_.reset();
  long_rows_.resize(0);
  waiting_.resize(0);
}

void RequestMemory::wait_for(MemoryLane::Share& share, std::uint64_t bytes) const {
  struct Signal {
    std::mutex mutex;
    std::condition_variable wake;
    bool is_set = false;
  };
  const auto signal = std::make_shared<Signal>();
  const auto deadline = std::chrono::steady_clock::now() + patience_;
  share.ask(bytes, [signal] {
    const std::scoped_lock lock(signal->mutex);
    signal->is_set = true;
    signal->wake.notify_one();
  });
  while (!share.is_granted()) {
    stop_if_cancelled();
    if (std::chrono::steady_clock::now() > deadline) throw waited_in_vain();
    std::unique_lock lock(signal->mutex);
    signal->wake.wait_for(lock, kRetry, [&] { return signal->is_set; });
  }
}

}  // namespace nearjoin::server
