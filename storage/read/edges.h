#pragma once

#include <vector>

#include "index/graph/graph.h"
#include "storage/state/version.h"

// A collection is a graph whose vertices are seqs. It has two kinds of edge: links, which a secondary index
// lists from both ends, and pairs, which the similarity index finds.
namespace nearjoin::storage {

using NeighbourLists = std::vector<std::vector<index::Vertex>>;

// Returns for each record those that it is linked to, ascending.
NeighbourLists linked_to(const Version& version, std::span<const Seq> seqs, const QueryContext& context);

// Returns for each value the records within the collection's threshold, ascending. Of more than `most`, some
// are left out, but more than `most` remain. `take_memory` hears of each list's bytes before they are used.
NeighbourLists records_near(const Version& version, index::ValueSpan values, std::size_t most,
                            const QueryContext& context,
                            const std::function<void(std::uint64_t)>& take_memory = {});

}  // namespace nearjoin::storage
