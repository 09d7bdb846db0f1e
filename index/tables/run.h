#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace nearjoin::index {

static_assert(std::endian::native == std::endian::little, "packed words are stored as they lie in memory");

// What an entry points to: a record, a distinct value or a group.
using Ref = std::uint64_t;
inline constexpr unsigned kTagBytes = 5;
inline constexpr Ref kMaxRef = (Ref{1} << (kTagBytes * 8 - 1)) - 1;

constexpr std::size_t entry_bytes(unsigned width) { return std::size_t{width} * 8 + kTagBytes; }

// The top `bits` bits of a word.
constexpr std::uint64_t top_mask(unsigned bits) { return bits == 0 ? 0 : ~std::uint64_t{0} << (64 - bits); }

// A view of packed entries. An entry is `width` words and a tag: its ref times two, plus one if it is a
// tombstone. Its first word and its ref identify it, and a run is sorted by those two.
struct Run {
  const char* words = nullptr;
  const char* tags = nullptr;
  std::size_t count = 0;
  unsigned width = 1;

  std::uint64_t first_word(std::size_t i) const {
    std::uint64_t word = 0;
    std::memcpy(&word, words + i * width * 8, 8);
    return word;
  }
  Ref ref(std::size_t i) const {
    std::uint32_t low = 0;
    std::memcpy(&low, tags + i * kTagBytes, 4);
    return (Ref{static_cast<unsigned char>(tags[i * kTagBytes + 4])} << 32 | low) >> 1;
  }
  bool is_tombstone(std::size_t i) const { return (tags[i * kTagBytes] & 1) != 0; }

  Run slice(std::size_t begin, std::size_t end) const {
    return {words + begin * width * 8, tags + begin * kTagBytes, end - begin, width};
  }
  // Cuts off and returns the leading entries whose first word is at most `last`.
  Run take_through(std::uint64_t last);
  bool contains(std::uint64_t word, Ref wanted) const;
  std::size_t tombstones() const;
};

// A run that owns its bytes.
struct RunBuffer {
  std::string words;
  std::string tags;
  unsigned width = 1;

  Run run() const { return {words.data(), tags.data(), tags.size() / kTagBytes, width}; }
};

// Where a run is to be written.
struct RunSpace {
  char* words;
  char* tags;
};

enum class Tombstones : std::uint8_t { keep, drop };

// Where both hold an entry, `newer` wins. Tombstones are dropped from `newer` alone: drop them only when
// `older` has none and nothing lies beneath it.
void merge_runs(Run older, Run newer, Tombstones tombstones, RunBuffer& out);
// Needs room for all entries of both, and returns how many are left.
std::size_t merge_runs(Run older, Run newer, Tombstones tombstones, RunSpace out);

// The stored form of a run: its words, its tags, and its width in two bytes.
void encode_run(Run run, std::string& out);
Run decode_run(std::string_view bytes);

}  // namespace nearjoin::index
