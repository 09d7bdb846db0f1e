#include "server/routes/join_lease.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/cancellation.h"
#include "base/error.h"

namespace nearjoin::server {
namespace {

constexpr std::uint64_t kOwnBytes = 512 << 10;  // that any request at work has
constexpr std::uint64_t kAlwaysEnough = 8 << 20;
constexpr std::uint64_t kMostFromReserve = 2 << 20;
constexpr std::chrono::seconds kPatience{30};
constexpr std::chrono::milliseconds kPause{20};

}  // namespace

JoinLease::JoinLease(MemoryPool& pool, std::uint64_t wanted) {
  const std::uint64_t enough = std::min(wanted / 8, kAlwaysEnough);
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (true) {
    lease_.emplace(pool, std::min(wanted, pool.limit / 4 * 3), std::min(enough, kMostFromReserve));
    if (bytes() >= enough) return;
    lease_.reset();
    if (std::chrono::steady_clock::now() > deadline)
      throw Error(ErrorCode::overloaded, "other requests hold the working memory; try again shortly");
    stop_if_cancelled();
    std::this_thread::sleep_for(kPause);
  }
}

std::uint64_t JoinLease::bytes() const { return kOwnBytes + (lease_ ? lease_->bytes() : 0); }

}  // namespace nearjoin::server
