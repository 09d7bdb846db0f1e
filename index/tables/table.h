#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/query_context.h"
#include "base/strong_id.h"
#include "index/tables/block.h"
#include "index/tables/heat.h"
#include "index/tables/shared_array.h"

namespace nearjoin::index {

// The keys that share their top `depth` bits with `start`. Its entries are the primary's, as changed by the
// delta. The primary lies in pages on disk; a replica is a copy of exactly those pages, so it cannot be
// stale.
struct KeyRange {
  Block replica;
  Block delta;
  bool replicated = true;
  bool delta_overrides = false;  // the delta may erase or repeat entries of the primary
  std::uint8_t depth = 0;
  std::uint32_t generation = 0;  // counts changes to the primary
  std::uint64_t start = 0;
  std::uint64_t stored = 0;  // entries in the primary; an estimate unless replicated
  std::shared_ptr<Heat> heat;

  std::uint64_t last() const { return start | ~top_mask(depth); }
};

// Whether entries might already be in the table that they are applied to. New ones are cheaper to read.
enum class InsertMode : std::uint8_t { all_new, unknown };

// Tells a PageSource which table is meant.
using TableId = StrongId<struct TableIdTag>;

// The primaries of tables, as they stood at one moment.
class PageSource {
 public:
  using Visitor = std::function<void(std::size_t position, Run page)>;

  virtual ~PageSource() = default;

  // Visits, in order, those of the pages that exist. They must be ascending.
  virtual void read_pages(TableId table, std::span<const std::uint64_t> pages, CachePolicy cache,
                          const Visitor& visit) const = 0;
};

// A multimap from keys to packed entries, cut into key ranges. It is a value: copies are cheap, and a change
// to one never shows in another.
class Table {
 public:
  // Both make an empty table.
  Table() : Table(TableShape{}) {}
  explicit Table(TableShape shape, TableId id = {});

  TableShape shape() const { return shape_; }
  TableId id() const { return id_; }

  // A table needs a source only for ranges that are not replicated. The source must outlive its use.
  void set_source(const PageSource* source) { source_ = source; }
  const PageSource& source() const { return *source_; }
  RunBuffer read_primary(const KeyRange& range) const;
  // Later deltas are charged to the meter, which must outlive them.
  void set_delta_meter(MemoryMeter* meter) { delta_meter_ = meter; }

  // In no particular order. A range keeps its number for as long as its start.
  const SharedArray<KeyRange>& ranges() const { return ranges_; }
  KeyRange& edit_range(std::size_t number) { return ranges_.edit(number); }
  std::size_t number_of(std::uint64_t key) const { return (*directory_)[key >> directory_shift_]; }
  const KeyRange& range_of(std::uint64_t key) const { return range_finder()(key); }

  // range_of in fewer steps, for a loop. It lasts until the table changes.
  struct RangeFinder {
    SharedArray<KeyRange>::Reader ranges;
    const std::uint32_t* directory;
    unsigned shift;

    const KeyRange& operator()(std::uint64_t key) const { return ranges[directory[key >> shift]]; }
  };
  RangeFinder range_finder() const { return {ranges_.reader(), directory_->data(), directory_shift_}; }

  // A range has up to 4 pages, each named by its first key. Smaller ones would cost a bulk write more than
  // they save a lookup, for RocksDB's price is mostly by the key.
  unsigned page_depth(const KeyRange& range) const { return std::min(range.depth + 2U, shape_.key_bits); }
  std::vector<std::uint64_t> pages_of(const KeyRange& range) const;

  bool is_all_replicated() const;

  // Adds changes to the deltas.
  void apply(Run changes, InsertMode mode);

  // Puts ranges in the place of one that they cover together, in key order.
  void replace(std::vector<KeyRange> parts);

 private:
  TableShape shape_;
  TableId id_;
  const PageSource* source_ = nullptr;
  MemoryMeter* delta_meter_ = nullptr;
  SharedArray<KeyRange> ranges_;
  std::shared_ptr<std::vector<std::uint32_t>> directory_;  // from a key's top bits to its range's number
  unsigned directory_shift_ = 63;
};

}  // namespace nearjoin::index
