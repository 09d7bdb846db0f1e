#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "index/graph/partitioner.h"
#include "index/tables/memory.h"

namespace nearjoin::index {

// Packs those vertices of the region whose numbers are `members`. The other lists have an element for each
// vertex of the region. docs/internals/storage.md describes the bytes.
std::string pack_partition(const Region& region, std::vector<std::uint32_t> members,
                           std::span<const Depth> depths, std::span<const Colour> colours);

// A partition in memory, in the form in which it is stored. Cheap to copy, and safe to share.
class PackedPartition {
 public:
  using Slot = std::uint32_t;  // a place among its vertices, which ascend

  PackedPartition() = default;
  // The meter may be null. Here and in read_neighbours, damaged bytes throw.
  PackedPartition(std::string_view bytes, MemoryMeter* meter);

  bool exists() const { return words_ != nullptr; }
  Slot size() const { return size_; }

  std::optional<Slot> find(Vertex vertex) const;
  Vertex vertex(Slot slot) const { return entry(slot) >> kVertexShift; }
  Depth depth(Slot slot) const { return entry(slot) & 0xff; }
  Colour colour(Slot slot) const { return detail(slot) >> 32; }
  // The neighbours of a dense vertex are not listed.
  bool is_dense(Slot slot) const { return (entry(slot) & kDense) != 0; }
  void read_neighbours(Slot slot, std::vector<Vertex>& out) const;

  static constexpr unsigned kVertexShift = 9;
  static constexpr std::uint64_t kDense = 1 << 8;

 private:
  std::uint64_t entry(Slot slot) const { return words_.get()[1 + slot]; }
  std::uint64_t detail(Slot slot) const { return words_.get()[1 + std::size_t{size_} + slot]; }

  Buffer words_;
  Slot size_ = 0;
  std::string_view lists_;
};

}  // namespace nearjoin::index
