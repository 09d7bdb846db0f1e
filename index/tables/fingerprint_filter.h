#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// An entry's fingerprint is the 16 bits that follow its key. Fingerprints lie side by side, so a probe that
// knows roughly what they must be rules out a long bucket without reading its entries.
namespace nearjoin::index {

inline constexpr unsigned kFingerprintBits = 16;

// Of the entries in a bucket. Fewer lie in a cache line or two, so fingerprints would save nothing.
inline constexpr unsigned kWordsWorthSifting = 6;

constexpr std::uint16_t fingerprint_of(std::uint64_t first_word, unsigned key_bits) {
  return first_word << key_bits % 64 >> (64 - kFingerprintBits);
}

// Lets an entry pass if the first `bits` bits of its fingerprint differ from those wanted in at most `slack`.
struct FingerprintFilter {
  std::uint16_t wanted = 0;
  std::uint8_t bits = 0;
  std::uint8_t slack = 0;
};

// The fingerprints of one bucket. As with its entries, kBucketSlack bytes after them may be read.
struct Sifting {
  const std::uint16_t* fingerprints;
  std::uint32_t count;
  FingerprintFilter filter;
};

// Up to kPassageEntries entries of one bucket, with a bit set for each that has passed.
struct Passage {
  std::uint32_t sifting;
  std::uint32_t first;
  std::uint32_t passed;

  bool operator==(const Passage&) const = default;
};
inline constexpr std::uint32_t kPassageEntries = 32;

// Cuts each bucket into passages, writes those in which any entry passes, and returns their number. `out`
// needs room for all.
using Sift = std::size_t(std::span<const Sifting> siftings, Passage* out);

struct SieveKernel {
  std::string_view name;
  Sift* sift;
};

// The kernels that this processor can run, fastest first. The last is portable.
std::span<const SieveKernel> sieve_kernels();

}  // namespace nearjoin::index
