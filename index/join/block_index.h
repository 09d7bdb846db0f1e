#pragma once

#include "index/join/memory_shares.h"
#include "index/join/one_shot.h"
#include "index/join/value_shelf.h"

namespace nearjoin::index {

// An index of as many values as fit its share of a join's memory: one block of the input. A value's ref is
// its position in the block. Long values lie in a file, so that a block holds more of them.
class BlockIndex {
 public:
  // Plans for `count` values like those of the rows. Values that are `borrowed` must outlive the index;
  // others are copied.
  BlockIndex(const OneShot& join, const formats::RowSet& rows, std::uint64_t count, bool borrowed = false);

  std::size_t size() const { return size_; }
  bool is_full() const { return size_ > 0 && room() == 0; }

  // How many of `count` values to add at once; at least one.
  std::size_t batch_limit(std::size_t count, const ValueAt& value_at) const;
  void add(ValueSpan values);
  // Adds the first of the values, until it is full. Returns how many.
  std::size_t fill(ValueSpan values);
  void clear();

  // Both search on all threads. The second takes any number of hits, and visits them on the caller's thread.
  void search(ValueSpan queries, HitPool& pool);
  void for_each_hit(ValueSpan queries, const std::function<void(const Hit&)>& visit);

 private:
  std::uint64_t room() const;
  void merge_deltas(bool all);

  const OneShot& join_;
  MemoryShares shares_;
  ValueShelf::Place place_;
  Index empty_;
  Index index_;
  std::optional<ValueShelf> shelf_;
  std::size_t size_ = 0;
  std::uint64_t table_bytes_ = 0;
  PacedBatches pace_;
};

}  // namespace nearjoin::index
