#pragma once

#include "storage/state/commit.h"
#include "storage/state/member_lists.h"

namespace nearjoin::storage {

// A commit while it is being decided. Its changes to the secondary indexes gather in the order in which they
// are made.
struct CommitDraft : Commit {
  explicit CommitDraft(const Version& version) : Commit{version.counters} {
    for (unsigned i = 0; i < kSecondaryCount; ++i) secondaries[i] = index::Entries(kSecondaryWidths[i]);
  }

  // Throws conflict unless the collection has so many seqs left.
  void require_seqs(std::uint64_t count) const {
    if (counters.next_seq + count < kSeqLimit) return;
    throw Error(ErrorCode::conflict, "this collection has used up its writes; copy its records to a new one");
  }

  Commit finish() && {
    for (unsigned i = 0; i < kSecondaryCount; ++i)
      entry.secondaries[i] = std::exchange(secondaries[i], index::Entries()).sorted();
    return std::move(static_cast<Commit&>(*this));
  }

  std::array<index::Entries, kSecondaryCount> secondaries;
};

}  // namespace nearjoin::storage
