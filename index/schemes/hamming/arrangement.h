#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "index/kernels/hamming.h"
#include "index/schemes/scheme.h"

namespace nearjoin::index::hamming {

// Reorders the bits of codes, which keeps their distances. An arranged code reads from the top of its first
// word to the bottom of its last, and ends in zeros.
class Arrangement {
 public:
  // `order` lists every bit once, 0 being the least significant. Empty means most significant first.
  explicit Arrangement(unsigned bits, const std::vector<std::uint16_t>& order = {});

  unsigned words() const { return words_; }

  // Gives the arranged codes one after another, each of words() words.
  std::vector<std::uint64_t> arrange(ValueSpan values) const;
  void arrange(ValueSpan values, std::uint64_t* codes) const;

 private:
  template <unsigned Lanes>
  void arrange_by_bytes(ValueSpan values, std::uint64_t* codes) const;

  unsigned words_;
  std::vector<std::uint16_t> position_of_;
  std::vector<std::uint64_t> byte_images_;  // of narrow codes: what each value of each byte turns into
};

// The 64 bits of an arranged code from `offset` on, wrapping around up to twice.
inline std::uint64_t word_at(const std::uint64_t* code, unsigned words, unsigned offset) {
  if (words == 1) return std::rotl(code[0], static_cast<int>(offset));
  const unsigned first = offset / 64 < words ? offset / 64 : offset / 64 - words;
  const unsigned shift = offset % 64;
  return code[first] << shift | code[first + 1 == words ? 0 : first + 1] >> 1 >> (63 - shift);
}

// The exclusive or of a code's words. Two folds are never further apart than their codes.
inline std::uint64_t fold(const std::uint64_t* code, unsigned words) {
  return std::accumulate(code, code + words, std::uint64_t{0}, std::bit_xor());
}

// These turn codes so that the bit at `offset` comes first. The second keeps so many words of each.
inline void rotate_code(const std::uint64_t* code, unsigned words, unsigned offset, std::uint64_t* out) {
  for (unsigned w = 0; w < words; ++w) out[w] = word_at(code, words, offset + w * 64);
}
void rotate_codes(std::span<const std::uint64_t> codes, unsigned words, unsigned offset, unsigned kept,
                  std::vector<std::uint64_t>& out);

}  // namespace nearjoin::index::hamming
