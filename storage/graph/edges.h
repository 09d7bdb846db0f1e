#pragma once

#include <vector>

#include "storage/version.h"

// The two kinds of edge: links, which a directory lists from both ends, and pairs, which the index finds.
namespace nearjoin::storage {

using SeqLists = std::vector<std::vector<Seq>>;

// For each record, those that it is linked to, ascending.
SeqLists linked_to(const Version& version, std::span<const Seq> seqs, index::CachePolicy cache);

// For each value, the records within the collection's threshold, ascending. Of more than `most`, some are
// left out, but more than `most` remain.
SeqLists records_near(const Version& version, index::ValueSpan values, std::size_t most,
                      index::CachePolicy cache);

}  // namespace nearjoin::storage
