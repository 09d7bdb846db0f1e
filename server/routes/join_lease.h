#pragma once

#include <optional>

#include "base/memory_lease.h"

namespace nearjoin::server {

// The working memory of a one-shot join. A join that gets less than it wants spills, but with too little it
// would crawl, and so it waits for its turn.
class JoinLease {
 public:
  // Throws overloaded if other work holds the memory for long.
  JoinLease(MemoryPool& pool, std::uint64_t wanted);

  std::uint64_t bytes() const;

 private:
  std::optional<MemoryLease> lease_;
};

}  // namespace nearjoin::server
