#pragma once

#include <cstdint>
#include <functional>

namespace nearjoin::inline base {

// Says that this thread's work is about to hold so many bytes for something that it cannot take in smaller
// steps, such as the copies of a long row. Claims do not add up: the largest stands until the work ends. It
// may wait for other work to end, and throws overloaded if that is in vain. Outside any MemoryClaimScope, and
// on the workers of parallel.h, it does nothing.
void claim_memory(std::uint64_t bytes);

// While it lasts, says who grants this thread's claims.
class MemoryClaimScope {
 public:
  // Without a function, claims do nothing. That is for work that others may be waiting for.
  explicit MemoryClaimScope(std::function<void(std::uint64_t bytes)> grant = nullptr);
  ~MemoryClaimScope();
  MemoryClaimScope(const MemoryClaimScope&) = delete;
  MemoryClaimScope& operator=(const MemoryClaimScope&) = delete;

 private:
  friend void claim_memory(std::uint64_t bytes);

  const MemoryClaimScope* replaced_;
  std::function<void(std::uint64_t)> grant_;
};

}  // namespace nearjoin::inline base
