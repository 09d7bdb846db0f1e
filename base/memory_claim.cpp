#include "base/memory_claim.h"

#include <utility>

namespace nearjoin::inline base {
namespace {

thread_local const MemoryClaimScope* innermost = nullptr;

}  // namespace

void claim_memory(std::uint64_t bytes) {
  if (innermost != nullptr && innermost->grant_) innermost->grant_(bytes, /*may_wait=*/true);
}

void retry_after_claims(const std::function<void()>& work) {
  while (true) {
    try {
      return work();
    } catch (const ClaimMustWait& claim) {
      claim_memory(claim.bytes);
    }
  }
}

MemoryClaimScope MemoryClaimScope::without_waiting() {
  return MemoryClaimScope([outer = innermost](std::uint64_t bytes, bool /*may_wait*/) {
    if (outer != nullptr && outer->grant_) outer->grant_(bytes, /*may_wait=*/false);
  });
}

MemoryClaimScope::MemoryClaimScope(Grant grant)
    : replaced_(std::exchange(innermost, this)), grant_(std::move(grant)) {}

MemoryClaimScope::~MemoryClaimScope() { innermost = replaced_; }

}  // namespace nearjoin::inline base
