#pragma once

#include <functional>
#include <memory>

#include "index/join/map_reduce/job.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index {

// A job's scheme, used in the same way by every task: as in a self-join of all the job's rows.
class JobScheme {
 public:
  explicit JobScheme(const Job& job);

  const Scheme& scheme() const { return *scheme_; }

  // Prepares the lookup of a stretch of the values, whose refs are their positions.
  std::unique_ptr<Lookup> prepare(ValueSpan values, Stretch queries) const;

  enum class Role : std::uint8_t { stored, probed };
  using KeyVisitor = std::function<void(std::size_t position, TableKey key, Role role)>;

  // Visits the keys of a few values, in no order and some more than once. Each is stored under at least one.
  void for_each_key(ValueSpan values, const KeyVisitor& visit) const;

  TableKey key_of(unsigned table, Access access, std::uint64_t first_word) const {
    return {table, access == Access::scan ? 0 : first_word & top_mask(shapes_[table].key_bits)};
  }

 private:
  std::unique_ptr<Scheme> scheme_;
  std::vector<TableShape> shapes_;
  Distance threshold_;
  std::uint64_t rows_;
};

// Calls body(first position, values) on short stretches of the values, since a value may have very many keys.
void for_each_few(ValueSpan values, const std::function<void(std::size_t, ValueSpan)>& body);

}  // namespace nearjoin::index
