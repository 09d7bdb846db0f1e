#pragma once

#include <memory>

#include "index/graph/union_find.h"
#include "index/model/settings.h"
#include "index/schemes/keyed/verifier.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index {

// Finds the connected components of sets of distinct values, without an index of them. Both ways unite the
// positions of the values that are in one component.
class ComponentFinder {
 public:
  explicit ComponentFinder(const Settings& settings);

  // This is quick for values that are few or dense. Returns false if it gave up, since they are neither.
  bool by_comparing(ValueSpan values, UnionFind& components);
  void by_joining(ValueSpan values, UnionFind& components) const;
  // About the most that by_joining takes, for so many values of so many bytes in all.
  std::uint64_t memory_to_join(std::uint64_t values, std::uint64_t bytes) const;

 private:
  const Settings& settings_;
  std::unique_ptr<keyed::Verifier> verifier_;  // null for codes
};

}  // namespace nearjoin::index
