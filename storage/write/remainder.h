#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "storage/directories.h"

namespace nearjoin::storage {

struct Link {
  Seq older;
  Seq newer;

  static Link between(Seq one, Seq other) { return {std::min(one, other), std::max(one, other)}; }
  auto operator<=>(const Link&) const = default;
};

// A node that has lost all the records that it had.
struct GoneNode {
  Seq name;
  std::string_view value;
  Seq former_member;
};

// What is left of a version's graph without some records and links. Records with one value stay together,
// so its vertices are nodes; a record without a value is a node of its own.
class Remainder {
 public:
  using Visitor = std::function<void(std::size_t position, Seq node)>;

  // `links` is the version's directory, less the links that were cut.
  Remainder(const Version& version, index::CachePolicy cache, std::span<const Seq> removed,
            std::span<const GoneNode> gone, index::Table links);

  // Each visits only nodes that remain, perhaps more than once.
  void nodes_near(index::ValueSpan values, const Visitor& visit) const;
  void nodes_of(std::span<const Seq> records, const Visitor& visit);
  void neighbours(std::span<const Seq> nodes, const Visitor& visit);

  // Of nodes whose neighbours were visited.
  std::vector<Seq> records_of(std::span<const Seq> nodes) const;

 private:
  const Version& version_;
  index::CachePolicy cache_;
  boost::unordered_flat_set<Seq> removed_;
  boost::unordered_flat_set<Seq> gone_;
  index::Table links_;
  NodeMembers members_;
};

}  // namespace nearjoin::storage
