#pragma once

#include "index/search/paced_batches.h"
#include "storage/write/groups.h"
#include "storage/write/operation.h"
#include "storage/write/publish.h"

namespace nearjoin::storage {

// The links of the records, each once.
std::vector<Link> links_of(const Version& version, std::span<const Seq> seqs, index::CachePolicy cache);

// The links must be new, or must exist. The groups are for the caller to change.
void add_links(std::span<const Link> links, CommitChanges& changes);
void cut_links(std::span<const Link> links, CommitChanges& changes);

// As commit(), for operations that all link or all unlink.
index::PacedBatches::Done commit_links(CollectionState& state, std::span<const Operation> operations,
                                       std::size_t most_hits, Sync sync);

}  // namespace nearjoin::storage
