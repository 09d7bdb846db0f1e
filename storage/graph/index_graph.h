#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "index/graph/graph.h"
#include "storage/graph/allowance.h"
#include "storage/version.h"

namespace nearjoin {

// A version's graph, read from its index and its links. A vertex is a seq, and a family the records that have
// one value. It remembers what it has read, as far as the allowance lets it. For one query.
class IndexGraph final : public Graph {
 public:
  IndexGraph(const Version& version, Allowance& allowance, const Interrupt& interrupt)
      : version_(version), allowance_(allowance), interrupt_(interrupt) {}

  // Throws too_costly once the query has read too many.
  Neighbours neighbours(Vertex vertex) override;

  // Returns its memory to the allowance.
  void forget();

 private:
  struct Known {
    Seq node = kNoSeq;
    std::vector<Seq> linked;  // less those that are near
  };

  const Known& read(Seq seq);
  void account_for(std::size_t neighbours);

  const Version& version_;
  Allowance& allowance_;
  const Interrupt& interrupt_;
  boost::unordered_flat_map<Seq, Known> records_;
  boost::unordered_flat_map<Seq, std::vector<Seq>> near_;  // by node
  std::uint64_t neighbours_read_ = 0;
  std::uint64_t bytes_ = 0;
  bool is_full_ = false;
};

}  // namespace nearjoin
