#pragma once

#include <array>
#include <cstdint>

namespace nearjoin::index {

// Where each code point occurs in a string of at most 64, as a bit for each position.
class MatchMasks {
 public:
  static constexpr unsigned kCapacity = 64;

  // Its time is in proportion to the length of the string that it forgets.
  void clear() {
    for (unsigned i = 0; i < size_; ++i) masks_[slots_[i]] = 0;
    size_ = 0;
  }

  void append(char32_t code_point) {
    const std::uint8_t slot = slot_of(code_point);
    if (slot >= kAscii) hashed_[slot - kAscii] = code_point;
    masks_[slot] |= std::uint64_t{1} << size_;
    slots_[size_++] = slot;
  }

  unsigned size() const { return size_; }
  std::uint64_t operator[](char32_t code_point) const { return masks_[slot_of(code_point)]; }

 private:
  // ASCII has a slot each. The rest share a hash table, in which a slot with no bit set is free.
  static constexpr unsigned kAscii = 128;
  static constexpr unsigned kHashBits = 7;
  static constexpr unsigned kHashed = 1U << kHashBits;
  static constexpr std::uint32_t kGoldenRatio = 0x9e3779b1;

  std::uint8_t slot_of(char32_t code_point) const {
    if (code_point < kAscii) [[likely]] {
      return code_point;
    }
    unsigned i = (code_point * kGoldenRatio) >> (32 - kHashBits);
    while (masks_[kAscii + i] != 0 && hashed_[i] != code_point) i = (i + 1) % kHashed;
    return kAscii + i;
  }

  std::array<std::uint64_t, kAscii + kHashed> masks_{};
  std::array<char32_t, kHashed> hashed_{};
  std::array<std::uint8_t, kCapacity> slots_{};  // by position
  unsigned size_ = 0;
};

}  // namespace nearjoin::index
