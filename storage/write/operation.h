#pragma once

#include "storage/budget.h"
#include "storage/writes.h"

namespace nearjoin {

// One caller's wishes, and what has come of them so far.
struct WriteRequest {
  StoreOptions options;
  const OutcomeSink* sink = nullptr;
  const Lease* lease = nullptr;
  Traffic traffic = Traffic::bulk;
  StoreCounts counts;
  std::uint64_t deleted = 0;
  std::exception_ptr failure;
};

// A row to store, or an id to delete.
struct Operation {
  Record record;
  std::uint64_t line = 0;
  WriteRequest* request = nullptr;
  bool deletes = false;
};

}  // namespace nearjoin
