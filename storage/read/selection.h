#pragma once

#include <atomic>
#include <vector>

#include "base/allowance.h"
#include "index/meta/filter.h"
#include "storage/state/member_lists.h"

namespace nearjoin::storage {

// Tells a search which records pass a filter. At first it reads each record that it is asked about. Once
// that has cost about as much as reading them all in order, it does so, and keeps a bit for each. So a
// lookup pays only for its matches, and a scan reads no record twice. Threads may share it.
class Selection {
 public:
  Selection(const Version& version, const index::Filter& filter, CachePolicy cache)
      : version_(version), filter_(filter), cache_(cache), allowance_(version.budget->work) {}

  // The record must exist.
  bool contains(Seq seq);

 private:
  // Returns false if there is no memory for that.
  bool list_all();

  const Version& version_;
  const index::Filter& filter_;
  CachePolicy cache_;
  Allowance allowance_;
  std::atomic<std::uint64_t> read_singly_ = 0;
  std::atomic<bool> is_listed_ = false;
  std::vector<SeqBlock> passing_;  // ascending
};

}  // namespace nearjoin::storage
