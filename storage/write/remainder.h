#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "index/graph/graph.h"
#include "storage/state/secondary_indexes.h"

namespace nearjoin::storage {

struct Link {
  Seq older;
  Seq newer;

  static Link between(Seq one, Seq other) { return {std::min(one, other), std::max(one, other)}; }
  auto operator<=>(const Link&) const = default;
};

// A distinct value that has lost all the records that it had.
struct GoneValue {
  Seq id;
  std::string_view value;
  Seq former_member;
};

// What is left of a version's graph without some records and links. Records with one value stay together,
// so its vertices are distinct values; a record without a value is a distinct value of its own.
class Remainder {
 public:
  using Visitor = std::function<void(std::size_t position, index::Vertex value_id)>;

  // `links` is the version's table of links, less the links that were cut.
  Remainder(const Version& version, const QueryContext& context, std::span<const Seq> removed,
            std::span<const GoneValue> gone, index::Table links);

  // Each visits only distinct values that remain, perhaps more than once.
  void values_near(index::ValueSpan values, const Visitor& visit) const;
  void values_of(std::span<const Seq> records, const Visitor& visit);
  void neighbours(std::span<const index::Vertex> vertices, const Visitor& visit);

  // Takes values whose neighbours were visited.
  std::vector<Seq> records_of(std::span<const index::Vertex> vertices) const;

 private:
  const Version& version_;
  const QueryContext& context_;
  boost::unordered_flat_set<Seq> removed_;
  boost::unordered_flat_set<Seq> gone_;
  index::Table links_;
  ValueMembers members_;
};

}  // namespace nearjoin::storage
