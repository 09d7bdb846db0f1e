#pragma once

#include "storage/write/decide.h"
#include "storage/write/groups.h"

namespace nearjoin::storage {

// Returns the links of the records, each once, and takes the memory to cut them. Throws TooManyHits.
std::vector<Link> links_to_cut(const Version& version, std::span<const Seq> seqs, const QueryContext& context,
                               CommitMemory& memory);

// The links must be new, or must exist. The groups are for the caller to change.
void add_links(std::span<const Link> links, CommitDraft& changes);
void cut_links(std::span<const Link> links, CommitDraft& changes);

// This is decide() for operations that all link or all unlink.
Decision decide_links(const Version& version, std::span<const Operation> operations,
                      const QueryContext& context, UnixMillis now);

}  // namespace nearjoin::storage
