#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "base/cancellation.h"
#include "base/error.h"
#include "base/memory_lease.h"

namespace nearjoin::inline base {

// Says whether a read shows where the load is, and so whether what it reads should be kept in memory.
enum class CachePolicy : std::uint8_t {
  lookup,        // heats what it reads, and fills the block cache
  many_lookups,  // heats it a little: a habit of large searches moves the hot set, but one does not
  bulk,          // a pass over the data, which heats nothing
};

constexpr CachePolicy cache_policy_for(std::size_t rows, CachePolicy if_many) {
  return rows <= 1024 ? CachePolicy::lookup : if_many;
}

// Counts probes of an index by where their answer came from.
struct ProbeCounts {
  std::atomic<std::uint64_t> memory{0};
  std::atomic<std::uint64_t> disk{0};
};

// What one piece of work carries with it, from its caller down. The default bounds nothing and counts
// nothing. The first two members are the caller's; the layers below derive contexts with the rest.
struct QueryContext {
  std::function<void()> between_steps;        // runs where the work holds no lock, and may end it by throwing
  std::function<void(double done)> progress;  // is told about how much is done, from 0 to 1

  CachePolicy cache = CachePolicy::bulk;
  const MemoryLease* lease = nullptr;
  std::size_t most_hits = ~std::size_t{0};  // that the present batch may hold
  ProbeCounts* probes = nullptr;
  const QueryContext* parent = nullptr;  // from which this one was derived

  // Long work calls these between its steps, on the caller's thread. The first also polls for cancellation.
  void check() const {
    parent != nullptr ? parent->check() : stop_if_cancelled();
    if (between_steps) between_steps();
  }
  void report(double done) const {
    if (parent != nullptr) parent->report(done);
    if (progress) progress(done);
  }

  // Each of these derives a context that differs in one thing. It copies a few words and allocates nothing,
  // and the result must not outlive this one.
  QueryContext with(CachePolicy policy) const { return derived(&QueryContext::cache, policy); }
  QueryContext with(const MemoryLease& memory) const { return derived(&QueryContext::lease, &memory); }
  QueryContext with(ProbeCounts& counts) const { return derived(&QueryContext::probes, &counts); }
  QueryContext with_most_hits(std::size_t hits) const { return derived(&QueryContext::most_hits, hits); }
  QueryContext also_checking(std::function<void()> more) const {
    return derived(&QueryContext::between_steps, std::move(more));
  }

 private:
  template <typename Value>
  QueryContext derived(Value QueryContext::* member, Value value) const {
    QueryContext child{{}, {}, cache, lease, most_hits, probes, this};
    child.*member = std::move(value);
    return child;
  }
};

}  // namespace nearjoin::inline base
