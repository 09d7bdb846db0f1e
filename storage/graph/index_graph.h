#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/allowance.h"
#include "base/query_context.h"
#include "index/graph/graph.h"
#include "storage/state/version.h"

namespace nearjoin::storage {

// A version's graph, read from its index and its links. A vertex is a seq, and a family the records that have
// one value. It remembers what it has read, as far as the allowance lets it. It serves one query.
class IndexGraph final : public index::Graph {
 public:
  IndexGraph(const Version& version, Allowance& allowance, const QueryContext& context)
      : version_(version), allowance_(allowance), context_(context) {}

  // Throws too_costly once the query has read too many, and overloaded if there is no memory for the lists.
  index::Neighbours neighbours(index::Vertex vertex) override;

  // Takes from the allowance, if need be by forgetting lists. Throws overloaded if that is not enough.
  void take_memory(std::uint64_t bytes);

 private:
  struct Known {
    Seq value_id = kNoSeq;
    std::vector<index::Vertex> linked;  // less those that are near
  };

  const Known& read(Seq seq);
  std::vector<index::Vertex> read_links(Seq seq);
  const std::vector<index::Vertex>& near_to(const StoredRecord& stored);
  void count_read(std::size_t neighbours);
  void forget();

  const Version& version_;
  Allowance& allowance_;
  const QueryContext& context_;
  boost::unordered_flat_map<index::Vertex, Known> records_;
  boost::unordered_flat_map<Seq, std::vector<index::Vertex>> near_;  // by value id
  std::uint64_t neighbours_read_ = 0;
  std::uint64_t bytes_ = 0;        // taken for what the two maps hold
  index::Vertex latest_ = kNoSeq;  // whose lists were last handed out
};

}  // namespace nearjoin::storage
