#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "index/model/settings.h"
#include "index/schemes/plan.h"
#include "index/schemes/triangle.h"

namespace nearjoin::index {

// A table that is scanned has the one key 0.
struct TableKey {
  unsigned table = 0;
  std::uint64_t key = 0;

  auto operator<=>(const TableKey&) const = default;
};

// A key with too many rows for one reducer. It gets a triangle of its own.
struct HotKey {
  TableKey key;
  unsigned groups = 2;
};

// All that the tasks of one distributed join must agree on. It is made once, and given to each of them.
struct Job {
  Settings settings;
  Plan plan;
  std::uint64_t rows = 0;
  bool across = false;           // there are two inputs, and only pairs across them count
  std::uint32_t classes = 1;     // reducers among which the keys that are not hot are hashed
  std::vector<HotKey> hot_keys;  // in order of key
  double predicted_keys = 0;     // the cost model's communication
};

// The JSON also tells how many `reducers` there are.
std::string job_to_json(const Job& job);
// Throws bad_request.
Job job_from_json(std::string_view text);

// Which reducer gets a row under a key. The classes are numbered first, then each hot key's cells.
class Routing {
 public:
  explicit Routing(const Job& job);

  std::uint32_t reducers() const { return first_cells_.back(); }

  // Appends the reducers that get a row under this key. Under a hot key, `place` picks the row's group, so
  // that even the rows of one value are spread.
  void add_reducers(TableKey key, std::uint64_t place, std::vector<std::uint32_t>& out) const;

  // Whether the reducer is the key's class, or one of its cells.
  bool has_key(std::uint32_t reducer, TableKey key) const;

  // A cell off the diagonal, which owns only the pairs of a row in its column's group with one that is not.
  struct Crossing {
    Triangle triangle;
    unsigned column = 0;
  };
  std::optional<Crossing> crossing_of(std::uint32_t reducer) const;

 private:
  std::optional<std::size_t> find_hot(TableKey key) const;
  std::uint32_t class_of(TableKey key) const;

  std::vector<HotKey> hot_keys_;
  std::vector<std::uint32_t> first_cells_;  // of each hot key, and then the end
};

}  // namespace nearjoin::index
