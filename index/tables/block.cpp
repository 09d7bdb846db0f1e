#include "index/tables/block.h"

#include <algorithm>

namespace nearjoin::index {
namespace {

constexpr std::uint32_t kSmallPositions = 0xffffff;

// About as many slots as entries, and never more than keys.
unsigned slot_bits_for(std::size_t count, TableShape shape, unsigned depth) {
  return std::min<unsigned>(std::bit_width(count * 2 / 3), shape.key_bits - depth);
}

std::size_t fingerprints_for(std::size_t count, TableShape shape, unsigned depth) {
  const bool has_long_buckets =
      count * shape.width >> std::min(shape.key_bits - depth, 63U) >= kWordsWorthSifting;
  return shape.sifted && has_long_buckets ? count + count % 2 : 0;  // so that the slots are aligned
}

}  // namespace

std::size_t Block::bytes_for(std::size_t count, TableShape shape, unsigned depth) {
  if (count == 0) return 0;
  const std::size_t slots = (std::size_t{1} << slot_bits_for(count, shape, depth)) + 1;
  return count * entry_bytes(shape.width) + fingerprints_for(count, shape, depth) * sizeof(std::uint16_t) +
         slots * sizeof(std::uint32_t) + kBucketSlack;
}

Block::Block(Run run, TableShape shape, unsigned depth, MemoryMeter* meter)
    : count_(run.count), width_(shape.width) {
  if (empty()) return;
  const RunSpace space = allocate(count_, shape, depth, meter);
  std::memcpy(space.words, run.words, run.count * width_ * 8);
  std::memcpy(space.tags, run.tags, run.count * kTagBytes);
  index_entries(shape.key_bits);
}

Block::Block(Run older, Run newer, TableShape shape, unsigned depth, MemoryMeter* meter)
    : width_(shape.width) {
  if (older.count + newer.count == 0) return;
  count_ =
      merge_runs(older, newer, Tombstones::keep, allocate(older.count + newer.count, shape, depth, meter));
  index_entries(shape.key_bits);
}

// The buffer holds the words, the fingerprints, the slots and the tags, in that order.
RunSpace Block::allocate(std::size_t room, TableShape shape, unsigned depth, MemoryMeter* meter) {
  const unsigned slot_bits = slot_bits_for(room, shape, depth);
  slot_mask_ = (std::size_t{1} << slot_bits) - 1;
  position_mask_ = room <= kSmallPositions ? kSmallPositions : ~std::uint32_t{0};
  shift_ = 61 - depth - slot_bits;

  buffer_ = allocate_buffer(bytes_for(room, shape, depth), meter);
  const std::size_t fingerprints = fingerprints_for(room, shape, depth);
  auto* after_words = reinterpret_cast<std::uint16_t*>(buffer_.get() + room * width_);
  if (fingerprints != 0) fingerprints_ = after_words;
  slots_ = reinterpret_cast<std::uint32_t*>(after_words + fingerprints);
  auto* tags = reinterpret_cast<char*>(slots_ + slot_mask_ + 2);
  std::memset(tags + room * kTagBytes, 0, kBucketSlack);
  return {reinterpret_cast<char*>(buffer_.get()), tags};
}

void Block::index_entries(unsigned key_bits) {
  const std::uint64_t* words = entries();
  const std::size_t width = width_;
  const std::uint32_t count = count_;
  std::uint32_t* slots = slots_;
  std::uint16_t* fingerprints = fingerprints_;
  const std::size_t slot_count = std::size_t{slot_mask_} + 1;

  // Each slot first notes where its entries end; the sweep below turns that into where they begin.
  std::fill_n(slots, slot_count, 0);
  const std::uint64_t key_mask = top_mask(key_bits);
  const std::uint32_t positions = position_mask_;
  const std::uint64_t slot_mask = slot_mask_;
  const unsigned shift = shift_;
  std::uint64_t last_slot = 0;
  std::uint32_t eighths = 0;
  const bool has_a_slot_for_each_key = shift + 3 + key_bits == 64;
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint64_t word = words[i * width];
    if (fingerprints != nullptr) fingerprints[i] = fingerprint_of(word, key_bits);
    if (has_a_slot_for_each_key) {
      slots[word >> shift >> 3 & slot_mask] = ~positions | (i + 1);
      continue;
    }
    const std::uint64_t eighth = (word & key_mask) >> shift;
    const std::uint64_t slot = eighth >> 3 & slot_mask;
    eighths = (eighths & -static_cast<std::uint32_t>(slot == last_slot)) | 1U << (24 + (eighth & 7));
    slots[slot] = (eighths & ~positions) | (i + 1);
    last_slot = slot;
  }
  std::uint32_t begin = 0;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    const std::uint32_t end = slots[slot] & positions;
    slots[slot] = (slots[slot] & ~positions) | begin;
    begin = std::max(begin, end);
  }
  slots[slot_count] = count_;
}

}  // namespace nearjoin::index
