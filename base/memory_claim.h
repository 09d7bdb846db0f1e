#pragma once

#include <cstdint>
#include <functional>

namespace nearjoin::inline base {

// Says that this thread's work is about to hold so many bytes for something that it cannot take in smaller
// steps, such as the copies of a long row. Claims do not add up: the largest stands until the work ends. It
// may wait for other work to end, and throws overloaded if that is in vain, or too_large if it must be.
// Outside any MemoryClaimScope, and on the workers of parallel.h, it does nothing.
void claim_memory(std::uint64_t bytes);

// Unwinds work whose claim can be neither granted at once nor waited for.
struct ClaimMustWait {
  std::uint64_t bytes;
};

// Runs the work, and each time that it throws ClaimMustWait, waits for the claim and runs it again.
void retry_after_claims(const std::function<void()>& work);

// While it lasts, says who grants this thread's claims.
class MemoryClaimScope {
 public:
  using Grant = std::function<void(std::uint64_t bytes, bool may_wait)>;

  // Without a function, claims do nothing.
  explicit MemoryClaimScope(Grant grant = nullptr);
  ~MemoryClaimScope();
  MemoryClaimScope(const MemoryClaimScope&) = delete;
  MemoryClaimScope& operator=(const MemoryClaimScope&) = delete;

  // For work that others may be waiting for. Its claims throw ClaimMustWait where they would wait or fail.
  static MemoryClaimScope without_waiting();

 private:
  friend void claim_memory(std::uint64_t bytes);

  const MemoryClaimScope* replaced_;
  Grant grant_;
};

}  // namespace nearjoin::inline base
