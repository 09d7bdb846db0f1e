#pragma once

#include <algorithm>

#include "storage/budget.h"
#include "storage/writes.h"

namespace nearjoin::storage {

// One caller's wishes, and what has come of them so far.
struct WriteRequest {
  StoreOptions options;
  const OutcomeSink* sink = nullptr;
  const Lease* lease = nullptr;
  index::CachePolicy cache = index::CachePolicy::bulk;
  StoreCounts counts;
  std::uint64_t changed = 0;  // records deleted, or links made or cut
  std::exception_ptr failure;
};

enum class Action : std::uint8_t { store, remove, link, unlink };

constexpr bool is_on_links(Action action) { return action == Action::link || action == Action::unlink; }
constexpr bool share_a_commit(Action a, Action b) { return a == b || (!is_on_links(a) && !is_on_links(b)); }

struct Operation {
  index::Record record;  // only its id, unless it is to be stored
  std::uint64_t line = 0;
  WriteRequest* request = nullptr;
  Action action = Action::store;
  std::string_view other_id;  // of a link
};

// The stored records that a commit reads share the memory of its hits.
constexpr std::size_t bytes_for_hits(std::size_t hits) {
  return std::min(hits, ~std::size_t{0} / kHitBytes) * kHitBytes;
}

}  // namespace nearjoin::storage
