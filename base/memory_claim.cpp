#include "base/memory_claim.h"

#include <utility>

namespace nearjoin::inline base {
namespace {

thread_local const MemoryClaimScope* innermost = nullptr;

}  // namespace

void claim_memory(std::uint64_t bytes) {
  if (innermost != nullptr && innermost->grant_) innermost->grant_(bytes);
}

MemoryClaimScope::MemoryClaimScope(std::function<void(std::uint64_t)> grant)
    : replaced_(std::exchange(innermost, this)), grant_(std::move(grant)) {}

MemoryClaimScope::~MemoryClaimScope() { innermost = replaced_; }

}  // namespace nearjoin::inline base
