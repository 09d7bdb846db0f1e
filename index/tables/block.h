#pragma once

#include <cstdint>

#include "index/tables/bucket.h"
#include "index/tables/fingerprint_filter.h"
#include "index/tables/memory.h"
#include "index/tables/run.h"

namespace nearjoin::index {

struct TableShape {
  unsigned key_bits = 64;  // an entry's key is this many top bits of its first word
  unsigned width = 1;      // words in an entry
  bool sifted = false;     // its probes bring sieves, so long buckets are worth fingerprints

  // For a block that is read once.
  TableShape unsifted() const { return {key_bits, width}; }
};

// An immutable run in memory, with a directory that leads from a key to its entries in one read. Copies share
// their bytes. A slot of the directory holds the position of its first entry and, in its top byte, which
// eighths of its keys occur at all, so most absent keys cost no second read.
class Block {
 public:
  Block() = default;
  // The run's keys must share their top `depth` bits.
  Block(Run run, TableShape shape, unsigned depth, MemoryMeter* meter = nullptr);
  // Both runs merged, tombstones and all. Where both hold an entry, `newer` wins.
  Block(Run older, Run newer, TableShape shape, unsigned depth, MemoryMeter* meter = nullptr);

  static std::size_t bytes_for(std::size_t count, TableShape shape, unsigned depth);

  bool empty() const { return count_ == 0; }
  Run run() const {
    if (empty()) return {.width = width_};
    return {reinterpret_cast<const char*>(entries()), reinterpret_cast<const char*>(slots_ + slot_mask_ + 2),
            count_, width_};
  }
  const std::uint64_t* entries() const { return buffer_.get(); }
  std::size_t position_of(const std::uint64_t* entry) const {
    const auto offset = static_cast<std::size_t>(entry - entries());
    return (width_ & (width_ - 1)) == 0 ? offset >> std::countr_zero(width_) : offset / width_;
  }
  // One for each entry, or null.
  const std::uint16_t* fingerprints() const { return fingerprints_; }

  // Neither may be called on an empty block. The bucket holds the key's entries, and may hold its
  // neighbours'.
  const std::uint32_t* slot_of(std::uint64_t key) const { return slots_ + (key >> shift_ >> 3 & slot_mask_); }
  std::uint32_t first_at(const std::uint32_t* slot) const { return slot[0] & position_mask_; }
  std::uint32_t count_at(const std::uint32_t* slot, std::uint64_t key) const {
    const std::uint32_t occurs = (slot[0] | position_mask_) >> (24 + (key >> shift_ & 7)) & 1;
    return (first_at(slot + 1) - first_at(slot)) * occurs;
  }
  Bucket bucket_at(const std::uint32_t* slot, std::uint64_t key, std::uint32_t query) const {
    return {entries() + std::size_t{first_at(slot)} * width_, count_at(slot, key), query};
  }

 private:
  // Takes room for so many entries, and returns where their words and tags go.
  RunSpace allocate(std::size_t room, TableShape shape, unsigned depth, MemoryMeter* meter);
  void index_entries(unsigned key_bits);

  Buffer buffer_;
  std::uint32_t* slots_ = nullptr;
  std::uint16_t* fingerprints_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t slot_mask_ = 0;
  std::uint32_t position_mask_ = 0;  // all ones in a block too large to spare the top byte
  std::uint16_t width_ = 1;
  std::uint8_t shift_ = 0;
};

}  // namespace nearjoin::index
