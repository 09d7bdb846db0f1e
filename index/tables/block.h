#pragma once

#include <cstdint>

#include "index/tables/bucket.h"
#include "index/tables/memory.h"
#include "index/tables/run.h"

namespace nearjoin {

struct TableShape {
  unsigned key_bits = 64;  // an entry's key is this many top bits of its first word
  unsigned width = 1;      // words in an entry
};

// An immutable run in memory, with a directory that leads from a key to its entries in one read. Copies share
// their bytes. A slot of the directory holds the position of its first entry and, in its top byte, which
// eighths of its keys occur at all, so most absent keys cost no second read.
class Block {
 public:
  Block() = default;
  // The run's keys must share their top `depth` bits.
  Block(Run run, TableShape shape, unsigned depth, MemoryMeter* meter = nullptr);

  static std::size_t bytes_for(std::size_t count, TableShape shape, unsigned depth);

  bool empty() const { return count_ == 0; }
  Run run() const;
  const std::uint64_t* entries() const { return buffer_.get(); }

  // Neither may be called on an empty block. The bucket holds the key's entries, and may hold its
  // neighbours'.
  const std::uint32_t* slot_of(std::uint64_t key) const { return slots_ + (key >> shift_ >> 3 & slot_mask_); }
  Bucket bucket_at(const std::uint32_t* slot, std::uint64_t key, std::uint32_t query) const {
    const std::uint32_t begin = slot[0] & position_mask_;
    const std::uint32_t occurs = (slot[0] | position_mask_) >> (24 + (key >> shift_ & 7)) & 1;
    return {entries() + std::size_t{begin} * width_, ((slot[1] & position_mask_) - begin) * occurs, query};
  }

 private:
  Buffer buffer_;
  const std::uint32_t* slots_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t slot_mask_ = 0;
  std::uint32_t position_mask_ = 0;  // all ones in a block too large to spare the top byte
  std::uint16_t width_ = 1;
  std::uint8_t shift_ = 0;
};

}  // namespace nearjoin
