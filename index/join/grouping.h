#pragma once

#include <functional>
#include <memory>

#include "index/graph/cohesion.h"
#include "index/model/distance.h"

namespace nearjoin::index {

// Takes the pairs of distinct values that a join finds, in any order, and tells which values to unite into
// groups. Values go by any numbers that ascend with their age. Of pairs that are equally close, the one whose
// newer value is older counts as closer, and then the one whose older value is.
//
// Without cohesion it unites each pair at once. With cohesion it holds all the pairs, and throws too_costly
// if they take more than `memory`.
class Grouping {
 public:
  using Value = std::uint64_t;
  using Unite = std::function<void(Value, Value)>;

  Grouping(Cohesion cohesion, std::uint64_t memory, Unite unite);
  ~Grouping();

  // The memory that is enough for so many values, however many of their pairs match.
  static std::uint64_t memory_for(std::uint64_t values);
  // Throws what it would for too many pairs.
  [[noreturn]] static void refuse_for_memory();

  void add_pair(Value a, Value b, Distance distance);
  // The two end up in one group, whatever the cohesion.
  void add_link(Value a, Value b);
  // Asks how many rows have each value that was added, and unites the rest.
  void finish(const std::function<std::uint64_t(Value)>& rows_with);

 private:
  struct Held;

  Cohesion cohesion_;
  Unite unite_;
  std::unique_ptr<Held> held_;  // null without cohesion
};

}  // namespace nearjoin::index
