#include "index/tables/block.h"

#include <algorithm>

namespace nearjoin {
namespace {

constexpr std::uint32_t kSmallPositions = 0xffffff;

// About as many slots as entries, and never more than keys.
unsigned slot_bits_for(std::size_t count, TableShape shape, unsigned depth) {
  return std::min<unsigned>(std::bit_width(count * 2 / 3), shape.key_bits - depth);
}

}  // namespace

std::size_t Block::bytes_for(std::size_t count, TableShape shape, unsigned depth) {
  if (count == 0) return 0;
  const std::size_t slots = (std::size_t{1} << slot_bits_for(count, shape, depth)) + 1;
  return count * entry_bytes(shape.width) + slots * sizeof(std::uint32_t) + kBucketSlack;
}

// The buffer holds the words, the slots and the tags, in that order.
Block::Block(Run run, TableShape shape, unsigned depth, MemoryMeter* meter)
    : count_(run.count), width_(shape.width) {
  if (empty()) return;
  const unsigned slot_bits = slot_bits_for(count_, shape, depth);
  const std::size_t slot_count = std::size_t{1} << slot_bits;
  slot_mask_ = slot_count - 1;
  position_mask_ = count_ <= kSmallPositions ? kSmallPositions : ~std::uint32_t{0};
  shift_ = 61 - depth - slot_bits;

  buffer_ = allocate_buffer(bytes_for(count_, shape, depth), meter);
  auto* slots = reinterpret_cast<std::uint32_t*>(buffer_.get() + run.count * width_);
  auto* tags = reinterpret_cast<char*>(slots + slot_count + 1);
  std::memcpy(buffer_.get(), run.words, run.count * width_ * 8);
  std::memcpy(tags, run.tags, run.count * kTagBytes);
  std::memset(tags + run.count * kTagBytes, 0, kBucketSlack);
  slots_ = slots;

  // Each slot first notes where its entries end; the sweep below turns that into where they begin.
  std::fill_n(slots, slot_count, 0);
  const std::uint64_t key_mask = top_mask(shape.key_bits);
  const std::uint32_t positions = position_mask_;
  const std::uint64_t slot_mask = slot_mask_;
  const unsigned shift = shift_;
  std::uint64_t last_slot = 0;
  std::uint32_t eighths = 0;
  for (std::uint32_t i = 0; i < run.count; ++i) {
    const std::uint64_t eighth = (run.first_word(i) & key_mask) >> shift;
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

Run Block::run() const {
  if (empty()) return {.width = width_};
  return {reinterpret_cast<const char*>(entries()), reinterpret_cast<const char*>(slots_ + slot_mask_ + 2),
          count_, width_};
}

}  // namespace nearjoin
